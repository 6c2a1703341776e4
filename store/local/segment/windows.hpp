#pragma once

#include <vector>

#include "store/model/time.hpp"

namespace weft {

// A segment lies within one window of time. Windows are aligned, and a power of two wide: 20 hours to nine years.

TimeRange narrowest_window_of(Time time);

/// Some cells, taken to lie evenly over a range.
struct CellSpread {
  TimeRange times;
  uint64_t cells = 0;
};

/// The windows that hold cells, in order. Each is as wide as it can be with at most `most_cells`.
std::vector<TimeRange> choose_windows(const std::vector<CellSpread>& spreads, uint64_t most_cells);

}  // namespace weft
