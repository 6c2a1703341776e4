#include "query/pipeline/chunk_rows.hpp"

#include <algorithm>

namespace weft {
namespace {

/// Gives the cells from `first` on, whose bits are still those of `heap`, their text in the column's own.
void adopt_text(Column& column, size_t first, std::string_view heap) {
  const auto for_each_text = [&](auto visit) {
    for (size_t cell = first; cell < column.size(); ++cell) {
      if (column.types[cell] == ValueType::String) visit(column.bits[cell]);
    }
  };
  size_t bytes = 0;
  for_each_text([&](uint64_t bits) { bytes += stored_text(heap, bits).size(); });
  if (bytes < heap.size()) {
    for_each_text([&](uint64_t& bits) { bits = store_text(column.strings, stored_text(heap, bits)); });
    return;
  }
  // Cells may share their text, and then go on doing so.
  for_each_text([&](uint64_t& bits) { bits += column.strings.size() << 32U; });
  column.strings += heap;
}

template <typename Item>
void reorder(Buffer<Item>& items, std::span<const uint32_t> order) {
  Buffer<Item> moved(order.size());
  std::ranges::transform(order, moved.begin(), [&](uint32_t place) { return items[place]; });
  items.swap(moved);
}

}  // namespace

size_t used_bytes(const Chunk& chunk) {
  size_t bytes = chunk.size() * (sizeof(uint32_t) + sizeof(Time));
  for (const Column& column : chunk.columns) {
    bytes += column.size() * (sizeof(uint32_t) + sizeof(ValueType) + sizeof(uint64_t)) + column.strings.size();
  }
  return bytes;
}

void clear_cells(Column& column) {
  column.resize(0);
  column.strings.clear();
}

void append_cells(Column& to, uint32_t new_first, const Column& from, uint32_t first, uint32_t end) {
  const size_t first_cell = end_of_rows(from.rows, 0, first);
  const size_t cells = end_of_rows(from.rows, first_cell, end) - first_cell;
  const size_t start = to.size();
  to.resize(start + cells);
  std::ranges::transform(std::span(from.rows).subspan(first_cell, cells), to.rows.data() + start,
                         [&](uint32_t row) { return row - first + new_first; });
  std::copy_n(from.types.data() + first_cell, cells, to.types.data() + start);
  std::copy_n(from.bits.data() + first_cell, cells, to.bits.data() + start);
  if (!from.strings.empty()) adopt_text(to, start, from.strings);
}

void append_rows(Chunk& to, const Chunk& from, uint32_t first, uint32_t end) {
  for (const Column& column : from.columns) {
    auto own = std::ranges::lower_bound(to.columns, column.position, {}, &Column::position);
    const bool is_new = own == to.columns.end() || own->position != column.position;
    if (is_new) own = to.columns.insert(own, {.position = column.position});
    append_cells(*own, to.size(), column, first, end);
    if (own->size() == 0) to.columns.erase(own);
  }
  to.sensors.insert(to.sensors.end(), from.sensors.begin() + first, from.sensors.begin() + end);
  to.times.insert(to.times.end(), from.times.begin() + first, from.times.begin() + end);
}

void fill_gaps(Column& column, size_t rows, KeptCell& stand_in, bool carries) {
  Column full{.position = column.position, .strings = std::move(column.strings)};
  full.append(0, stand_in.value());
  std::pair filler(full.types[0], full.bits[0]);
  full.resize(rows);
  for (uint32_t row = 0, cell = 0; row < rows; ++row) {
    const bool has_cell = cell < column.size() && column.rows[cell] == row;
    const auto own = has_cell ? std::pair(column.types[cell], column.bits[cell]) : filler;
    if (carries && own.first != ValueType::Null) filler = own;
    full.rows[row] = row;
    std::tie(full.types[row], full.bits[row]) = carries ? filler : own;
    cell += has_cell ? 1 : 0;
  }
  if (carries) stand_in.keep(0, full.value(rows - 1));
  column = std::move(full);
}

void keep_times(Chunk& chunk, TimeRange times) {
  Buffer<uint8_t> keep(chunk.size());
  std::ranges::transform(chunk.times, keep.begin(), [&](Time time) { return times.contains(time); });
  chunk.keep_rows(keep);
}

Chunk reordered(Chunk chunk, std::span<const uint32_t> order) {
  if (std::ranges::is_sorted(order)) return chunk;
  reorder(chunk.sensors, order);
  reorder(chunk.times, order);
  Buffer<uint32_t> cell_of;
  Buffer<uint32_t> cell_order;
  for (Column& column : chunk.columns) {
    const uint32_t cells = column.size();
    if (cells != order.size()) {
      cell_of.assign(order.size(), cells);
      for (uint32_t cell = 0; cell < cells; ++cell) cell_of[column.rows[cell]] = cell;
      cell_order.resize(cells);
      for (uint32_t row = 0, cell = 0; cell < cells; ++row) {
        column.rows[cell] = row;
        cell_order[cell] = cell_of[order[row]];
        cell += cell_order[cell] != cells ? 1 : 0;
      }
    }
    reorder(column.types, cells == order.size() ? order : cell_order);
    reorder(column.bits, cells == order.size() ? order : cell_order);
  }
  return chunk;
}

}  // namespace weft
