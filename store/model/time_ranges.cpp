#include "store/model/time_ranges.hpp"

#include <algorithm>
#include <cstdint>
#include <utility>

namespace weft {

void TimeRanges::add(TimeRange range) {
  if (range.empty()) return;
  const auto first =
      std::ranges::find_if(ranges_, [&](TimeRange each) { return shifted(each.last, kMinute) >= range.first; });
  auto end = first;
  for (; end != ranges_.end() && end->first <= shifted(range.last, kMinute); ++end) range.extend(*end);
  ranges_.insert(ranges_.erase(first, end), range);
  if (ranges_.size() <= kMostRanges) return;

  const auto gap_after = [this](size_t position) {
    return static_cast<uint64_t>(ranges_[position + 1].first) - static_cast<uint64_t>(ranges_[position].last);
  };
  size_t nearest = 0;
  for (size_t position = 1; position + 1 < ranges_.size(); ++position) {
    if (gap_after(position) <= gap_after(nearest)) nearest = position;
  }
  ranges_[nearest].last = ranges_[nearest + 1].last;
  ranges_.erase(ranges_.begin() + static_cast<ptrdiff_t>(nearest) + 1);
}

void TimeRanges::add(const TimeRanges& other) {
  for (const TimeRange range : other.ranges_) add(range);
}

void TimeRanges::remove(TimeRange range) {
  if (range.empty()) return;
  for (const TimeRange each : std::exchange(ranges_, {})) {
    if (each.first < range.first) ranges_.push_back({each.first, std::min(each.last, range.first - 1)});
    if (each.last > range.last) ranges_.push_back({std::max(each.first, range.last + 1), each.last});
  }
}

bool TimeRanges::contains(TimeRange range) const {
  return std::ranges::any_of(ranges_, [&](TimeRange each) { return each.contains(range); });
}

bool TimeRanges::contains(const TimeRanges& other) const {
  return std::ranges::all_of(other.ranges_, [this](TimeRange range) { return contains(range); });
}

}  // namespace weft
