#pragma once

#include "store/table_view.hpp"

namespace weft {

// For chunks that are sorted by (sensor, time). In time order, they never part the rows of one time.

/// Drops the rows after about the first `count` in an order.
void keep_first_rows(Chunk& chunk, size_t count, KeyOrder order, bool descending);
/// Takes those first rows out of the chunk, and leaves the rest.
Chunk take_first_rows(Chunk& chunk, size_t count, KeyOrder order, bool descending);

/// How many rows there is room for in `bytes`, if each gets so many more cells. At least one.
constexpr size_t rows_with_room_for(size_t cells, size_t bytes) {
  constexpr size_t kCellBytes = 32;  // In a chunk, and then in a sheet.
  return cells == 0 ? SIZE_MAX : bytes / (cells * kCellBytes) + 1;
}

}  // namespace weft
