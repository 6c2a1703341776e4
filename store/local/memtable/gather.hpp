#pragma once

#include "store/local/memtable/row_runs.hpp"
#include "store/model/chunk.hpp"
#include "store/model/positions.hpp"

namespace weft {

/// Turns sorted runs of a memtable's rows into columns. The later of two cells wins, and a row may be left with none.
Chunk gather_runs(std::span<const RowRun> runs, const Positions<ColumnId>& columns, size_t column_count);

}  // namespace weft
