#pragma once

#include "store/model/time.hpp"

namespace weft {

/// Windows are aligned, and 2^bits nanoseconds wide. A flush is cut at the narrowest, which is about 20 hours.
constexpr int kNarrowestWindowBits = 46;
/// About nine years.
constexpr int kWidestWindowBits = 58;

inline TimeRange window_of(Time time, int bits) {
  const Time first = time >> bits << bits;
  return {first, first + ((Time{1} << bits) - 1)};
}

}  // namespace weft
