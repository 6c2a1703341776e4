#pragma once

#include <string>
#include <vector>

#include "query/influxql/planning/select_plan.hpp"

// `*` and /regex/ stand for the names that any of a plan's measurements or subqueries has.

namespace weft::influxql {

/// The tags that a statement groups by, sorted.
std::vector<std::string> grouping_tags(const Statement& statement, const SelectPlan& plan);

/// The statement's fields, with each wildcard replaced by one field for every name that it covers.
std::vector<SelectedField> expanded_fields(const Statement& statement, const SelectPlan& plan,
                                           const PlanContext& context);

}  // namespace weft::influxql
