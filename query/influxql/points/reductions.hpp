#pragma once

#include <string_view>
#include <vector>

#include "query/influxql/planning/functions.hpp"
#include "query/influxql/points/point.hpp"
#include "query/pipeline/aggregate.hpp"

namespace weft::influxql {

/// How the pipeline computes one function of a bucket's readings.
struct Reduction {
  Aggregate aggregate;
  /// Whether its result is a list for `unpack_points`, and not the value itself.
  bool packed = false;
};

/// With `origins`, a selector also says which reading it picked. `min` and `max` must then read every cell.
///
/// `top` and `bottom` list the best first; given tags, they list each sensor's best, and leave the choice to the
/// caller. `distinct` lists values by their first appearance.
Reduction reduction_for(const Step& step, bool origins);

/// Each has its reading's time, and a sensor that is a place in the pipeline's plan. Strings point into `packed`.
std::vector<Point> unpack_points(std::string_view packed);

}  // namespace weft::influxql
