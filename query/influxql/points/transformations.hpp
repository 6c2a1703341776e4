#pragma once

#include <memory>

#include "query/influxql/planning/select_plan.hpp"
#include "query/influxql/points/point.hpp"

namespace weft::influxql {

/// Applies a transformation, or `integral`, to the points of `input` that have a value which it can use.
/// `plan` and `resources` must outlive the result.
std::unique_ptr<Points> transformed(std::unique_ptr<Points> input, const Step& step, const SelectPlan& plan,
                                    const Resources& resources);

}  // namespace weft::influxql
