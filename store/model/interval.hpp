#pragma once

#include <algorithm>
#include <cstdint>

namespace weft {

/// Consecutive integers along some `Axis`. Both ends are included, so that every integer has an interval that holds it.
/// The default is all of them.
template <typename Axis>
struct Interval {
  int64_t first = INT64_MIN;
  int64_t last = INT64_MAX;

  /// The interval that grows by `extend` to hold exactly what it is given.
  static constexpr Interval none() { return {INT64_MAX, INT64_MIN}; }

  [[nodiscard]] bool empty() const { return first > last; }
  [[nodiscard]] bool contains(int64_t point) const { return first <= point && point <= last; }
  [[nodiscard]] bool contains(Interval other) const { return first <= other.first && other.last <= last; }
  [[nodiscard]] Interval intersection(Interval other) const {
    return {std::max(first, other.first), std::min(last, other.last)};
  }
  [[nodiscard]] bool overlaps(Interval other) const { return !intersection(other).empty(); }
  /// How many integers it holds.
  [[nodiscard]] double length() const {
    return empty() ? 0 : static_cast<double>(static_cast<uint64_t>(last) - static_cast<uint64_t>(first)) + 1;
  }
  /// The share of this that lies in `other`.
  [[nodiscard]] double share_in(Interval other) const { return intersection(other).length() / length(); }
  void extend(Interval other) { *this = {std::min(first, other.first), std::max(last, other.last)}; }
  bool operator==(const Interval&) const = default;
};

}  // namespace weft
