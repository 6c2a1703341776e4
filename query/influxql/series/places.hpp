#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "query/influxql/planning/place_in.hpp"
#include "store/model/chunk.hpp"

namespace weft::influxql {

/// Finds one column's cells by their rows. The chunk must outlive it.
class CellsByRow {
 public:
  CellsByRow(const Chunk& chunk, uint32_t column) : column_(chunk.find(column)) {
    if (column_ == nullptr || column_->size() < chunk.size() / kMaxRowsPerCell) return;
    cells_.assign(chunk.size(), kNoCell);
    for (uint32_t cell = 0; cell < column_->size(); ++cell) cells_[column_->rows[cell]] = cell;
  }

  /// False, with `value` unchanged, if the row has no cell.
  bool load(uint32_t row, Value& value) const {
    const uint32_t cell = cells_.empty() ? search(row) : cells_[row];
    if (cell == kNoCell) return false;
    // Member by member: copying a Value that was just put together stalls the processor, once for every cell.
    const bool is_text = column_->types[cell] == ValueType::String;
    value.type = column_->types[cell];
    value.bits = is_text ? 0 : column_->bits[cell];
    value.text = is_text ? stored_text(column_->strings, column_->bits[cell]) : std::string_view();
    return true;
  }
  [[nodiscard]] size_t size_bytes() const { return sizeof(*this) + cells_.size() * sizeof(uint32_t); }

 private:
  static constexpr uint32_t kNoCell = ~0U;
  /// A sparser column is searched, so that the index is never larger than the cells.
  static constexpr size_t kMaxRowsPerCell = 3;

  [[nodiscard]] uint32_t search(uint32_t row) const {
    if (column_ == nullptr) return kNoCell;
    const auto cell = std::ranges::lower_bound(column_->rows, row);
    return cell != column_->rows.end() && *cell == row ? cell - column_->rows.begin() : kNoCell;
  }

  const Column* column_;
  Buffer<uint32_t> cells_;  ///< By row.
};

}  // namespace weft::influxql
