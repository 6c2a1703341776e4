#pragma once

#include "store/model/buckets.hpp"
#include "store/table_view.hpp"

namespace weft {

/// The totals of each sensor, column and bucket of a chunk, taken while it is still in the cache of the core that
/// decoded it. Empty if the buckets are so fine that the rows are the shorter answer.
std::vector<Summary> summarize_rows(const Chunk& chunk, const Buckets& buckets);

}  // namespace weft
