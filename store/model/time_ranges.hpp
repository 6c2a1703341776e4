#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "store/model/time.hpp"

namespace weft {

/// A few ranges that hold all the times they were given, and perhaps some between those.
class TimeRanges {
 public:
  /// Beyond this, the two nearest are joined. So are any that lie within a minute of each other.
  static constexpr size_t kMostRanges = 8;

  void add(TimeRange range);
  void add(const TimeRanges& other);
  void remove(TimeRange range);

  /// Ascending, and apart.
  [[nodiscard]] std::span<const TimeRange> ranges() const { return ranges_; }
  [[nodiscard]] bool empty() const { return ranges_.empty(); }
  [[nodiscard]] bool contains(TimeRange range) const;
  [[nodiscard]] bool contains(const TimeRanges& other) const;

 private:
  std::vector<TimeRange> ranges_;
};

}  // namespace weft
