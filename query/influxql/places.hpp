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

/// Finds one column's cells by their rows. The chunk must outlive it.
class CellsByRow {
 public:
  CellsByRow(const Chunk& chunk, uint32_t column) : column_(chunk.find(column)) {
    if (column_ == nullptr || column_->size() < chunk.size() / kMaxRowsPerCell) return;
    cells_.assign(chunk.size(), kNoCell);
    for (uint32_t cell = 0; cell < column_->size(); ++cell) cells_[column_->rows[cell]] = cell;
  }

  /// Null if the row has no cell.
  [[nodiscard]] Value at(uint32_t row) const {
    if (!cells_.empty()) return cells_[row] == kNoCell ? Value{} : column_->value(cells_[row]);
    if (column_ == nullptr) return {};
    const auto cell = std::ranges::lower_bound(column_->rows, row);
    return cell != column_->rows.end() && *cell == row ? column_->value(cell - column_->rows.begin()) : Value{};
  }
  [[nodiscard]] size_t size_bytes() const { return sizeof(*this) + cells_.size() * sizeof(uint32_t); }

 private:
  static constexpr uint32_t kNoCell = ~0U;
  /// A sparser column is searched, so that the index is never larger than the cells.
  static constexpr size_t kMaxRowsPerCell = 3;

  const Column* column_;
  Buffer<uint32_t> cells_;  ///< By row.
};

}  // namespace weft::influxql
