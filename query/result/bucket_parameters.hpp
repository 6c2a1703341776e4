#pragma once

#include "query/result/result.hpp"

namespace weft {

/// Applies `agg`, `every`, `by`, `fill` and `fill_limit` to a result's plan, groups and columns.
void apply_bucket_parameters(const Parameters& parameters, Result& result);

}  // namespace weft
