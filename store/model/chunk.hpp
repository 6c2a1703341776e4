#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "store/model/batch.hpp"
#include "store/model/buffer.hpp"
#include "store/model/time.hpp"
#include "store/model/value.hpp"

namespace weft {

/// The cells that one column has in a chunk. `rows`, `types` and `bits` run side by side.
struct Column {
  uint32_t position = 0;  ///< In some list of columns: in a scan, the selection's.
  Buffer<uint32_t> rows;  ///< Ascending.
  Buffer<ValueType> types;
  Buffer<uint64_t> bits;
  std::string strings;  ///< The heap for `stored_text`.

  [[nodiscard]] size_t size() const { return rows.size(); }
  [[nodiscard]] Value value(size_t cell) const {
    if (types[cell] == ValueType::String) return Value::of_string(stored_text(strings, bits[cell]));
    return {types[cell], bits[cell], {}};
  }
  void append(uint32_t row, const Value& value) {
    rows.push_back(row);
    types.push_back(value.type);
    bits.push_back(value.type == ValueType::String ? store_text(strings, value.text) : value.bits);
  }
  void resize(size_t cells);
  /// The type that all the cells have, or Null if they differ.
  [[nodiscard]] ValueType uniform_type() const;
};

/// Sparse rows, held by column: the unit in which readings move through scans and queries.
struct Chunk {
  Buffer<uint32_t> sensors;     ///< By row. In a scan, the sensor's position in the selection.
  Buffer<Time> times;           ///< By row.
  std::vector<Column> columns;  ///< Only those with a cell here, by ascending position.

  [[nodiscard]] size_t size() const { return times.size(); }
  [[nodiscard]] bool empty() const { return times.empty(); }
  [[nodiscard]] size_t size_bytes() const;
  /// Null if the column has no cell here.
  [[nodiscard]] const Column* find(uint32_t column) const;
  /// The row after the last of those from `row` on that have its sensor. For chunks sorted by sensor.
  [[nodiscard]] size_t end_of_sensor(size_t row) const;

  /// Keeps the rows whose flag is 1, and the columns that still have a cell.
  void keep_rows(std::span<const uint8_t> keep);
  void drop_empty_rows();
};

/// The first cell from `cell` on whose row is not below `end_row`. Quickest where few rows are missing.
size_t end_of_rows(std::span<const uint32_t> rows, size_t cell, uint32_t end_row);

/// The union of chunks that are each sorted by (sensor, time). Where several have a cell, the last one's wins.
Chunk merge_chunks(std::vector<Chunk> chunks);

}  // namespace weft
