#pragma once

#include "store/clickhouse/scan/cell_source.hpp"
#include "store/model/memory_budget.hpp"

namespace weft::clickhouse {

/// The cells nearest to one end of a selection, which is not empty. `hidden` hides only the start of each series.
///
/// The table `series` has most outermost cells at hand. For the rest it tells where to look, and ever longer stretches
/// of the stored cells are read from there. What is found behind a deleted cell is noted, so that it is looked for
/// once.
Chunk find_edge(Database& database, const KnownTable& table, const Tombstones& hidden, const EdgeRequest& request,
                MemoryPool& memory);

}  // namespace weft::clickhouse
