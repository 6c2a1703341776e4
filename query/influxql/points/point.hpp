#pragma once

#include <cstdint>
#include <limits>

#include "store/model/time.hpp"
#include "store/model/value.hpp"

namespace weft::influxql {

/// Where a reading is.
struct Origin {
  static constexpr uint32_t kNowhere = std::numeric_limits<uint32_t>::max();

  uint32_t sensor = kNowhere;
  Time time = 0;
};

/// One value of a series.
struct Point {
  Time time = 0;
  Value value;    ///< May be null. A string is valid until the next point is asked for.
  Origin origin;  ///< Of the reading that a selector picked.
};

/// A series' points, in the answer's order of time. One object serves each group in turn.
class Points {
 public:
  virtual ~Points() = default;
  virtual void start(size_t group) = 0;
  /// False at the end of the group.
  virtual bool next(Point& point) = 0;
};

}  // namespace weft::influxql
