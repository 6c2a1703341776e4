#pragma once

#include <memory>

#include "query/influxql/planning/select_plan.hpp"
#include "query/influxql/points/point.hpp"

namespace weft::influxql {

/// What `filled` needs to know besides the plan.
struct FillRange {
  TimeRange times;      ///< If it has no start, each series starts at its earliest point.
  size_t series;        ///< How many will be filled.
  bool counts = false;  ///< Whether the points are counts, for which null means 0.
};

/// Adds a point for each bucket that has none, as the plan's fill() says. Unlike the native fill, it looks at nothing
/// outside the range, keeps integers whole, fills sums and counts like any value, and leaves a series without points
/// empty. Throws Fault::TooLarge past `Limits::filled_buckets`. `plan` and `resources` must outlive the result.
std::unique_ptr<Points> filled(std::unique_ptr<Points> input, FillRange range, const SelectPlan& plan,
                               const Resources& resources);

}  // namespace weft::influxql
