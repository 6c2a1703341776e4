#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "store/table_view.hpp"

namespace weft {

enum class Shape : uint8_t { Rows, Narrow, Wide };

/// A chunk turned into output rows, each with its cells side by side. Reused, it allocates little.
class Sheet {
 public:
  struct Cell {
    uint64_t bits;  ///< A string's are for `text`.
    uint32_t column;
    ValueType type;
  };
  struct Row {
    Time time;
    uint32_t sensor;  ///< A place in `sensors()`.
    uint32_t first_cell;
    uint32_t end_cell;
  };
  /// A wide result's columns: `columns[first[s]]` up to `columns[first[s + 1]]` are sensor `s`'s, ascending.
  struct WideColumns {
    std::vector<uint32_t> first{0};
    std::vector<uint32_t> columns;
  };

  /// Lays out one row for each of the chunk's, ascending in `order`.
  void lay_out(Chunk chunk, KeyOrder order);
  /// Makes a row of each cell.
  void narrow();
  /// Makes one row of each time's rows, which are in time order. A cell's column becomes its place in `wide.columns`.
  void widen(const WideColumns& wide);

  /// For the caller to reorder and drop.
  Buffer<Row>& rows() { return rows_; }
  /// By ascending column.
  [[nodiscard]] std::span<const Cell> cells(const Row& row) const {
    return {cells_.data() + row.first_cell, cells_.data() + row.end_cell};
  }
  [[nodiscard]] std::string_view text(const Cell& cell) const { return texts_[cell.bits]; }
  /// The bytes of a row's strings.
  [[nodiscard]] size_t text_bytes(const Row& row) const;
  /// The chunk's sensors, each once, ascending.
  [[nodiscard]] std::span<const uint32_t> sensors() const { return sensors_; }
  [[nodiscard]] size_t size_bytes() const;

 private:
  void take_texts(Column& column);
  void transpose(std::span<uint32_t> places);

  Chunk chunk_;
  Buffer<Row> rows_;
  Buffer<Cell> cells_;
  std::vector<std::string_view> texts_;
  std::vector<uint32_t> sensors_;
};

}  // namespace weft
