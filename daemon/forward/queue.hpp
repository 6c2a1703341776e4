#pragma once

#include <algorithm>
#include <condition_variable>
#include <cstddef>
#include <mutex>

#include "config/forward_settings.hpp"
#include "daemon/forward/backlog.hpp"
#include "store/model/memory_budget.hpp"

namespace weft::forward {

/// All that one destination is owed.
///
/// Writes add to `arrived`. The sender moves that to `recent` before it takes a snapshot, so it never crosses off a
/// write that its snapshot lacks. What it does not finish at once goes to `older`, and new readings overtake it.
/// Every change needs `mutex`. Only the sender changes `recent` and `older`, so it reads them without.
struct ForwardQueue {
  ForwardQueue(const ForwardSettings& destination, MemoryPool& pool, size_t part_bytes)
      : settings(destination), most_part_bytes(part_bytes), memory(pool) {}

  /// Shrinks `part` if `bytes` are too many for one, and counts the memory of all three. Needs `mutex`.
  void fit(Backlog& part, size_t bytes) {
    if (bytes > most_part_bytes) part.shrink(most_part_bytes / sizeof(uint64_t));
    memory.force_resize(arrived.size_bytes() + recent.size_bytes() + older.size_bytes());
  }
  /// When the oldest of it arrived, or kMaxTime. Needs `mutex`.
  [[nodiscard]] Time since() const { return std::min({arrived.since(), recent.since(), older.since()}); }

  const ForwardSettings& settings;
  const size_t most_part_bytes;
  std::mutex mutex;
  std::condition_variable_any has_arrivals;
  Backlog arrived;
  Backlog recent;
  Backlog older;
  Reservation memory;
};

}  // namespace weft::forward
