#include "store/model/chunk.hpp"

#include <algorithm>
#include <cstring>

namespace weft {

void Column::resize(size_t cells) {
  rows.resize(cells);
  types.resize(cells);
  bits.resize(cells);
}

ValueType Column::uniform_type() const {
  if (types.empty() || std::memcmp(types.data(), types.data() + 1, types.size() - 1) != 0) return ValueType::Null;
  return types.front();
}

size_t Chunk::size_bytes() const {
  size_t bytes = times.capacity() * (sizeof(uint32_t) + sizeof(Time));
  for (const Column& column : columns) {
    bytes += sizeof(Column) + column.bits.capacity() * (sizeof(uint32_t) + sizeof(ValueType) + sizeof(uint64_t)) +
             column.strings.size();
  }
  return bytes;
}

const Column* Chunk::find(uint32_t column) const {
  const auto found = std::ranges::lower_bound(columns, column, {}, &Column::id);
  return found != columns.end() && found->id == column ? &*found : nullptr;
}

size_t Chunk::end_of_sensor(size_t row) const {
  const uint32_t sensor = sensors[row];
  size_t stride = 1;
  while (row + stride < size() && sensors[row + stride] == sensor) {
    row += stride;
    stride *= 2;
  }
  const auto begin = sensors.begin();
  return std::upper_bound(begin + row + 1, begin + std::min(size(), row + stride), sensor) - begin;
}

void Chunk::keep_rows(std::span<const uint8_t> keep) {
  const size_t first = std::ranges::find(keep, 1) - keep.begin();
  size_t end = keep.size();
  while (end > first && keep[end - 1] == 0) --end;

  Buffer<uint32_t> new_row(end);
  uint32_t kept = 0;
  for (size_t row = first; row < end; ++row) {
    new_row[row] = kept;
    sensors[kept] = sensors[row];
    times[kept] = times[row];
    kept += keep[row];
  }
  if (kept == size()) return;
  sensors.resize(kept);
  times.resize(kept);

  for (Column& column : columns) {
    uint32_t* const rows = column.rows.data();
    ValueType* const types = column.types.data();
    uint64_t* const bits = column.bits.data();
    const size_t end_cell = std::ranges::lower_bound(column.rows, end) - column.rows.begin();
    size_t cells = 0;
    for (size_t cell = std::ranges::lower_bound(column.rows, first) - column.rows.begin(); cell < end_cell; ++cell) {
      const uint32_t row = rows[cell];
      rows[cells] = new_row[row];
      types[cells] = types[cell];
      bits[cells] = bits[cell];
      cells += keep[row];
    }
    column.resize(cells);
  }
  std::erase_if(columns, [](const Column& column) { return column.size() == 0; });
}

void Chunk::drop_empty_rows() {
  std::erase_if(columns, [](const Column& column) { return column.size() == 0; });
  if (empty() || std::ranges::any_of(columns, [&](const Column& column) { return column.size() == size(); })) return;
  Buffer<uint8_t> keep(size(), 0);
  uint8_t* const flags = keep.data();
  for (const Column& column : columns) {
    for (const uint32_t row : column.rows) flags[row] = 1;
  }
  if (std::memchr(flags, 0, keep.size()) != nullptr) keep_rows(keep);
}

}  // namespace weft
