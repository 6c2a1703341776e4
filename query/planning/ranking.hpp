#pragma once

#include "query/planning/table_plan.hpp"

namespace weft {

/// Narrows an aggregated plan to the groups that the query's ranking keeps, by their first output over the whole
/// range. One for which that is no number is never kept, and ties go by name. Without buckets, the groups are
/// numbered by rank.
void keep_ranked_groups(const Query& query, const Resources& resources, TablePlan& table);

}  // namespace weft
