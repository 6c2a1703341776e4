#include "store/model/chunk.hpp"

#include <algorithm>
#include <cstring>
#include <numeric>

namespace weft {
namespace {

/// Rows that stay together.
struct Stretch {
  uint32_t begin;
  uint32_t end;
  uint32_t new_begin;
};

/// Moves whole stretches down, which beats testing each cell when they are long.
void keep_stretches(std::span<const Stretch> stretches, Column& column) {
  size_t kept = 0;
  size_t end = 0;
  for (const Stretch stretch : stretches) {
    const size_t begin = end_of_rows(column.rows, end, stretch.begin);
    end = end_of_rows(column.rows, begin, stretch.end);
    if (begin == end) continue;
    uint32_t* const rows = column.rows.data();
    for (size_t cell = begin; cell < end; ++cell)
      rows[cell - begin + kept] = rows[cell] - (stretch.begin - stretch.new_begin);
    std::memmove(&column.types[kept], &column.types[begin], end - begin);
    std::memmove(&column.bits[kept], &column.bits[begin], (end - begin) * sizeof(uint64_t));
    kept += end - begin;
  }
  column.resize(kept);
}

void keep_cells(std::span<const uint8_t> keep, const uint32_t* new_row, Column& column) {
  uint32_t* const rows = column.rows.data();
  ValueType* const types = column.types.data();
  uint64_t* const bits = column.bits.data();
  size_t kept = 0;
  for (size_t cell = 0, cells = column.size(); cell < cells; ++cell) {
    const uint32_t row = rows[cell];
    rows[kept] = new_row[row];
    types[kept] = types[cell];
    bits[kept] = bits[cell];
    kept += keep[row];
  }
  column.resize(kept);
}

}  // namespace

size_t end_of_rows(std::span<const uint32_t> rows, size_t cell, uint32_t end_row) {
  if (cell == rows.size() || rows[cell] >= end_row) return cell;
  // Rows ascend strictly, so each cell too far puts the end back by at most as much as it overshoots.
  const size_t most = std::min(rows.size(), cell + (end_row - rows[cell]));
  if (rows[most - 1] < end_row) return most;
  const size_t least = most - std::min<size_t>(most - cell, rows[most - 1] - end_row + 1);
  return std::lower_bound(rows.begin() + least, rows.begin() + most, end_row) - rows.begin();
}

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
  const auto found = std::ranges::lower_bound(columns, column, {}, &Column::position);
  return found != columns.end() && found->position == column ? &*found : nullptr;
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
  const auto next = [&](size_t from, int flag) -> uint32_t {
    const void* const found = from < keep.size() ? std::memchr(&keep[from], flag, keep.size() - from) : nullptr;
    return found == nullptr ? keep.size() : static_cast<const uint8_t*>(found) - keep.data();
  };
  std::vector<Stretch> stretches;
  uint32_t kept = 0;
  for (uint32_t begin = next(0, 1); begin < keep.size(); begin = next(stretches.back().end, 1)) {
    const uint32_t end = stretches.emplace_back(Stretch{begin, next(begin, 0), kept}).end;
    if (end - begin == size()) return;
    std::memmove(&sensors[kept], &sensors[begin], (end - begin) * sizeof(uint32_t));
    std::memmove(&times[kept], &times[begin], (end - begin) * sizeof(Time));
    kept += end - begin;
  }
  sensors.resize(kept);
  times.resize(kept);

  Buffer<uint32_t> new_row;
  for (Column& column : columns) {
    if (stretches.size() * 16 <= column.size() + 16) {
      keep_stretches(stretches, column);
      continue;
    }
    if (new_row.empty()) {
      new_row.resize(keep.size());
      std::exclusive_scan(keep.begin(), keep.end(), new_row.begin(), uint32_t{0});
    }
    keep_cells(keep, new_row.data(), column);
  }
  std::erase_if(columns, [](const Column& column) { return column.size() == 0; });
}

void Chunk::drop_empty_rows() {
  std::erase_if(columns, [](const Column& column) { return column.size() == 0; });
  if (empty() || std::ranges::any_of(columns, [&](const Column& column) { return column.size() == size(); })) return;
  std::vector<uint8_t> keep(size());
  uint8_t* const flags = keep.data();
  for (const Column& column : columns) {
    for (size_t cell = 0; cell < column.size();) {
      constexpr size_t kStride = 16;
      const uint32_t row = column.rows[cell];
      const bool is_whole = cell + kStride <= column.size() && column.rows[cell + kStride - 1] == row + kStride - 1;
      if (is_whole) std::memset(flags + row, 1, kStride);
      for (size_t each = cell; !is_whole && each < std::min(cell + kStride, column.size()); ++each)
        flags[column.rows[each]] = 1;
      cell += kStride;
    }
  }
  keep_rows(keep);
}

}  // namespace weft
