#pragma once

#include <algorithm>

#include "daemon/handler/route.hpp"
#include "daemon/http/workers.hpp"
#include "store/model/parallel.hpp"

namespace weft {

/// The threads of each lane but the network's. Thread-safe.
class Lanes {
 public:
  explicit Lanes(size_t memory_bytes) : queries_("weft-query", size_for_queries(memory_bytes)) {}

  Workers& of(Lane lane) { return lane == Lane::Query ? queries_ : lane == Lane::Change ? changes_ : maintenance_; }
  /// Only queries get more threads when they are long: other jobs mostly wait for the same locks.
  void review() { queries_.review(); }

 private:
  static Workers::Size size_for_queries(size_t memory_bytes) {
    const size_t usual = std::max<size_t>(8, 2 * parallel_width());
    return {usual, std::clamp<size_t>(memory_bytes / (8 * kMiB), usual, 64), std::chrono::milliseconds(500)};
  }

  Workers queries_;
  Workers changes_{"weft-change", {.usual = 2, .most = 2}};
  Workers maintenance_{"weft-admin", {.usual = 2, .most = 2}};
};

}  // namespace weft
