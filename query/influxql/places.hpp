#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "store/model/chunk.hpp"

namespace weft::influxql {

/// The place of `item` in `list`, to which it is added if need be.
template <typename Item>
uint32_t place_in(std::vector<Item>& list, const Item& item) {
  const auto place = static_cast<uint32_t>(std::ranges::find(list, item) - list.begin());
  if (place == list.size()) list.push_back(item);
  return place;
}

/// The value that one of a chunk's columns has in `row`, or null. `column` may be null too.
inline Value value_in_row(const Chunk& chunk, const Column* column, uint32_t row) {
  if (column == nullptr) return {};
  const size_t holes = chunk.size() - column->size();
  if (holes == 0) return column->value(row);
  // The row's cell can only have moved forward, and by no more than the holes.
  const auto first = column->rows.begin() + (row - std::min<size_t>(row, holes));
  const auto end = column->rows.begin() + std::min<size_t>(row + 1, column->size());
  const auto cell = std::lower_bound(first, end, row);
  return cell != end && *cell == row ? column->value(cell - column->rows.begin()) : Value{};
}

}  // namespace weft::influxql
