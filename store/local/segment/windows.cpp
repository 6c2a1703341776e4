#include "store/local/segment/windows.hpp"

namespace weft {
namespace {

constexpr int kNarrowestBits = 46;
constexpr int kWidestBits = 58;

TimeRange window_of(Time time, int bits) {
  const Time first = time >> bits << bits;
  return {first, first + ((Time{1} << bits) - 1)};
}

/// Halves `window`, which is 2^bits wide, until its parts will do.
void add_windows(const std::vector<CellSpread>& candidates, TimeRange window, int bits, uint64_t most_cells,
                 std::vector<TimeRange>& windows) {
  std::vector<CellSpread> inside;
  double cells = 0;
  for (const CellSpread& spread : candidates) {
    if (!spread.times.overlaps(window)) continue;
    inside.push_back(spread);
    cells += static_cast<double>(spread.cells) * spread.times.share_in(window);
  }
  if (inside.empty()) return;
  if (bits == kNarrowestBits || (bits <= kWidestBits && cells <= static_cast<double>(most_cells))) {
    windows.push_back(window);
    return;
  }
  for (const Time end : {window.first, window.last}) {
    add_windows(inside, window_of(end, bits - 1), bits - 1, most_cells, windows);
  }
}

}  // namespace

TimeRange narrowest_window_of(Time time) { return window_of(time, kNarrowestBits); }

std::vector<TimeRange> choose_windows(const std::vector<CellSpread>& spreads, uint64_t most_cells) {
  std::vector<TimeRange> windows;
  for (const TimeRange half : {TimeRange{kMinTime, -1}, TimeRange{0, kMaxTime}}) {
    add_windows(spreads, half, 63, most_cells, windows);
  }
  return windows;
}

}  // namespace weft
