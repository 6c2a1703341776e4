#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <limits>

namespace weft {

using Time = int64_t;      ///< Nanoseconds since 1970.
using Duration = int64_t;  ///< Nanoseconds.

constexpr Time kMinTime = std::numeric_limits<Time>::min();
constexpr Time kMaxTime = std::numeric_limits<Time>::max();

constexpr Duration kMicrosecond = 1000;
constexpr Duration kMillisecond = 1000 * kMicrosecond;
constexpr Duration kSecond = 1000 * kMillisecond;
constexpr Duration kMinute = 60 * kSecond;
constexpr Duration kHour = 60 * kMinute;
constexpr Duration kDay = 24 * kHour;

/// Both ends are included, so that every time has a range that holds it. The default is all time.
struct TimeRange {
  Time first = kMinTime;
  Time last = kMaxTime;

  /// The range that grows by `extend` to hold exactly what it is given.
  static constexpr TimeRange none() { return {kMaxTime, kMinTime}; }

  [[nodiscard]] bool empty() const { return first > last; }
  [[nodiscard]] bool contains(Time time) const { return first <= time && time <= last; }
  [[nodiscard]] bool contains(TimeRange other) const { return first <= other.first && other.last <= last; }
  [[nodiscard]] TimeRange intersection(TimeRange other) const {
    return {std::max(first, other.first), std::min(last, other.last)};
  }
  [[nodiscard]] bool overlaps(TimeRange other) const { return !intersection(other).empty(); }
  /// How many nanoseconds it holds.
  [[nodiscard]] double length() const {
    return empty() ? 0 : static_cast<double>(static_cast<uint64_t>(last) - static_cast<uint64_t>(first)) + 1;
  }
  /// The share of this that lies in `other`.
  [[nodiscard]] double share_in(TimeRange other) const { return intersection(other).length() / length(); }
  void extend(TimeRange other) { *this = {std::min(first, other.first), std::max(last, other.last)}; }
  bool operator==(const TimeRange&) const = default;
};

/// `time + offset`, stopping at the ends of time.
inline Time shifted(Time time, Duration offset) {
  Time sum = 0;
  if (__builtin_add_overflow(time, offset, &sum)) return offset < 0 ? kMinTime : kMaxTime;
  return sum;
}

inline Time system_time() {
  return std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count();
}

}  // namespace weft
