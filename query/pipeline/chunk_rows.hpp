#pragma once

#include <cstdint>
#include <span>

#include "query/pipeline/picked_cell.hpp"
#include "store/model/chunk.hpp"

// Ways to copy and change a chunk's rows that ask nothing of their order.

namespace weft {

/// As `Chunk::size_bytes`, less the room that it has to spare.
size_t used_bytes(const Chunk& chunk);

/// Leaves it no cells, and keeps its room.
void clear_cells(Column& column);

/// Adds the cells that `from` has in the rows from `first` up to `end`, as those of the rows from `new_first` on.
void append_cells(Column& to, uint32_t new_first, const Column& from, uint32_t first, uint32_t end);

/// Adds the rows of `from` from `first` up to `end`.
void append_rows(Chunk& to, const Chunk& from, uint32_t first, uint32_t end);

/// Gives each row a cell: `stand_in` if it has none. One that `carries` takes on each value, and replaces nulls too.
void fill_gaps(Column& column, size_t rows, KeptCell& stand_in, bool carries);

void keep_times(Chunk& chunk, TimeRange times);

/// The chunk's rows in `order`, which lists each of them once.
Chunk reordered(Chunk chunk, std::span<const uint32_t> order);

}  // namespace weft
