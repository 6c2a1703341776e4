#pragma once

#include "query/planning/table_plan.hpp"

namespace weft {

/// Adds the query's fill, buckets, aggregates, groups and ranking to a planned selection, and returns the names of
/// the plan's result columns. A ranking reads the table.
std::vector<std::string> plan_aggregation(const Query& query, const Resources& resources, TablePlan& table);

}  // namespace weft
