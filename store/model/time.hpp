#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <limits>

#include "store/model/interval.hpp"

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

using TimeRange = Interval<struct TimeAxis>;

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
