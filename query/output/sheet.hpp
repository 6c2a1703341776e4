#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "query/output/heading.hpp"
#include "store/table_view.hpp"

namespace weft {

/// A chunk as output rows, in their shape and order. Reused, it allocates little.
///
/// A format that writes by column reads a sheet of Shape::Rows from `chunk()` and `chunk_rows()`. One that writes by
/// row, and any that is given another shape, reads `rows()` and their `cells()`.
class Sheet {
 public:
  struct Cell {
    uint64_t bits;  ///< A string's are for `text`.
    uint32_t column;
    ValueType type;  ///< Null where a fill had nothing to give.
  };
  struct Row {
    Time time;
    uint32_t sensor;  ///< A place in `sensors()`.
    uint32_t first_cell;
    uint32_t end_cell;
  };
  /// What tells an output row from the others.
  struct Key {
    Time time;
    uint32_t group;   ///< 0 in a wide row.
    uint32_t column;  ///< 0 unless it is narrow.
  };
  /// A wide result's columns: `columns[first[s]]` up to `columns[first[s + 1]]` are sensor `s`'s, ascending.
  struct WideColumns {
    std::vector<uint32_t> first{0};
    std::vector<uint32_t> columns;
  };

  /// Has one row for each of the chunk's, ascending in `order`.
  void assign(Chunk chunk, KeyOrder order);
  /// Makes a row of each cell.
  void narrow();
  /// Makes one row of each time's rows, which are in time order. A cell's column becomes its place in `wide.columns`.
  void widen(const WideColumns& wide);

  [[nodiscard]] size_t size() const { return shape_ == Shape::Rows ? order_.size() : rows_.size(); }
  [[nodiscard]] Key key(size_t row) const { return shape_ == Shape::Rows ? key_of(order_[row]) : key_of(rows_[row]); }

  // These are for before the rows are read.
  void reverse();
  /// Keeps the rows from `first` up to `end`.
  void keep(size_t first, size_t end);
  /// Sorts the rows from `first` up to `end` by `rank(key)`.
  template <typename Rank>
  void sort(size_t first, size_t end, Rank rank) {
    rearrange([&](auto& rows) {
      std::ranges::sort(rows.begin() + first, rows.begin() + end, {}, [&](auto row) { return rank(key_of(row)); });
    });
  }

  /// Its rows ascend by (sensor, time), and some may be no part of the output.
  [[nodiscard]] const Chunk& chunk() const { return chunk_; }
  /// For Shape::Rows: the chunk's row for each output row.
  [[nodiscard]] std::span<const uint32_t> chunk_rows() const { return order_; }

  /// The first call puts each row's cells side by side, after which only `text` can read the chunk's strings.
  std::span<const Row> rows();
  /// By ascending column.
  [[nodiscard]] std::span<const Cell> cells(const Row& row) const {
    return {cells_.data() + row.first_cell, cells_.data() + row.end_cell};
  }
  [[nodiscard]] std::string_view text(const Cell& cell) const { return texts_[cell.bits]; }
  /// The bytes of a row's strings.
  [[nodiscard]] size_t text_bytes(const Row& row) const { return texts_.empty() ? 0 : sum_text_bytes(row); }
  /// The chunk's sensors, each once, ascending. They come with `rows()`.
  [[nodiscard]] std::span<const uint32_t> sensors() const { return sensors_; }

  [[nodiscard]] size_t size_bytes() const;

 private:
  [[nodiscard]] Key key_of(uint32_t chunk_row) const { return {chunk_.times[chunk_row], chunk_.sensors[chunk_row], 0}; }
  [[nodiscard]] Key key_of(const Row& row) const {
    if (shape_ == Shape::Wide) return {row.time, 0, 0};
    return {row.time, sensors_[row.sensor], cells_[row.first_cell].column};
  }
  template <typename Change>
  void rearrange(Change change) {
    if (shape_ == Shape::Rows) {
      change(order_);
    } else {
      change(rows_);
    }
  }
  void lay_out();
  /// Leaves the chunk only the rows of the output.
  void drop_other_rows();
  /// Where every row has every column: in output order.
  void gather_cells(std::span<const uint32_t> local_sensors);
  /// Else in the chunk's order.
  void scatter_cells(std::span<const uint32_t> local_sensors);
  [[nodiscard]] size_t sum_text_bytes(const Row& row) const;
  void take_texts(Column& column);
  void transpose(std::span<uint32_t> places);

  Chunk chunk_;
  Shape shape_ = Shape::Rows;
  Buffer<uint32_t> order_;
  bool laid_out_ = false;
  Buffer<Row> rows_;
  Buffer<Cell> cells_;
  std::vector<std::string_view> texts_;
  std::vector<uint32_t> sensors_;
};

}  // namespace weft
