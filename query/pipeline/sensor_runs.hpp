#pragma once

#include <algorithm>

#include "store/model/chunk.hpp"

namespace weft {

/// Calls `visit(sensor, first, end)` for each sensor's cells in a column of a chunk that is sorted by sensor.
template <typename Visit>
void for_each_sensor(const Chunk& chunk, const Column& column, Visit visit) {
  for (size_t first = 0, end = 0; first < column.size(); first = end) {
    const uint32_t row = column.rows[first];
    const size_t end_row = chunk.end_of_sensor(row);
    const auto cells = std::span(column.rows).subspan(first, std::min(end_row - row, column.size() - first));
    end = first + (std::ranges::lower_bound(cells, end_row) - cells.begin());
    visit(chunk.sensors[row], first, end);
  }
}

}  // namespace weft
