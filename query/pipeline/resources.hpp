#pragma once

#include <stop_token>

#include "store/model/error.hpp"
#include "store/model/limits.hpp"
#include "store/model/memory_budget.hpp"
#include "store/model/time.hpp"

namespace weft {

/// What a query runs with.
struct Resources {
  MemoryPool* memory = nullptr;  ///< The budget's `queries`. Never null in use, and outlives the query.
  Limits limits;
  Time now = 0;
  std::stop_token stop;  ///< Once requested, the query throws Fault::Unavailable.

  /// For each loop that may run for long without output.
  void throw_if_stopped() const {
    if (stop.stop_requested()) fail(Fault::Unavailable, "the query was stopped; send it again");
  }

  /// The bytes that one stage should hold at most. Many queries share the pool, and more would save no decoding.
  [[nodiscard]] size_t stage_bytes() const { return std::min(memory->capacity_bytes() / 8, 16 * kMiB); }
};

}  // namespace weft
