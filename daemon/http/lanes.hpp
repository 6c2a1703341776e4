#pragma once

#include <algorithm>

#include "daemon/handler/route.hpp"
#include "daemon/http/workers.hpp"
#include "store/model/parallel.hpp"

namespace weft {

/// The threads of each lane but the network's. Thread-safe.
class Lanes {
 public:
  Lanes(const MemoryBudget& budget, size_t network_threads)
      : queries_("weft-query", size_for_queries(budget.total_bytes), &budget.queries),
        parsers_("weft-parse", {.usual = network_threads}) {}

  Workers& of(Lane lane) {
    if (lane == Lane::Query) return queries_;
    if (lane == Lane::Parse) return parsers_;
    return lane == Lane::Change ? changes_ : maintenance_;
  }
  /// Only queries get more threads when they are long: other jobs mostly wait for the same locks.
  void review() { queries_.review(); }

 private:
  static Workers::Size size_for_queries(size_t memory_bytes) {
    const size_t usual = std::max<size_t>(8, 2 * parallel_width());
    const size_t long_jobs = std::clamp<size_t>(memory_bytes / (16 * kMiB), 4, 32);
    return {usual, long_jobs, 2 * long_jobs + 4 * usual, std::chrono::milliseconds(500)};
  }

  Workers queries_;
  Workers parsers_;  ///< Few, as each keeps a cache of names.
  Workers changes_{"weft-change", {.usual = 2}};
  Workers maintenance_{"weft-admin", {.usual = 2}};
};

}  // namespace weft
