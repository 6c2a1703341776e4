#pragma once

#include <span>
#include <vector>

#include "store/model/chunk.hpp"
#include "store/model/positions.hpp"
#include "store/table_view.hpp"

namespace weft {

/// A row as a memtable holds it: this, and then the bits of each field.
/// A string's bits are the address of its 32-bit length, which its bytes follow.
struct StoredRow {
  const std::span<const Field>* fields;

  [[nodiscard]] const uint64_t* bits() const { return reinterpret_cast<const uint64_t*>(this + 1); }
};

/// What sorting and dealing move about in a row's stead.
struct KeyedRow {
  Time time;
  uint32_t sensor;  ///< A position in some list of sensors, which is in name order.
  uint32_t weight;  ///< Its decoded size, in cells.
  const StoredRow* row;
};

/// About what one unit of weight takes, decoded.
constexpr size_t kBytesPerWeight = 13;

inline uint32_t weight_of(size_t cells, size_t text_bytes) { return 1 + cells + text_bytes / kBytesPerWeight; }

/// Sorts by (sensor, time). Rows with one key keep their order. `room` is written over.
void sort_rows(Buffer<KeyedRow>& rows, size_t sensors, Buffer<KeyedRow>& room);

/// Turns sorted rows into columns. The later of two cells wins, and a row may be left with none.
Chunk gather_rows(std::span<const KeyedRow> rows, const Positions<ColumnId>& columns, size_t column_count);

}  // namespace weft
