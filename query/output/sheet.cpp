#include "query/output/sheet.hpp"

#include <algorithm>
#include <cstring>
#include <numeric>

#include "query/output/row_order.hpp"

namespace weft {
namespace {

/// Cells are dealt out to this many rows at a time, whose places then stay in the first-level cache.
constexpr size_t kBlockRows = 128;

}  // namespace

void Sheet::assign(Chunk chunk, KeyOrder order) {
  chunk_ = std::move(chunk);
  shape_ = Shape::Rows;
  order_ = rows_in_order(chunk_, order);
  laid_out_ = false;
}

void Sheet::reverse() {
  rearrange([](auto& rows) { std::ranges::reverse(rows); });
}

void Sheet::keep(size_t first, size_t end) {
  rearrange([&](auto& rows) {
    rows.resize(end);
    rows.erase(rows.begin(), rows.begin() + first);
  });
}

std::span<const Sheet::Row> Sheet::rows() {
  if (!laid_out_) lay_out();
  return rows_;
}

void Sheet::lay_out() {
  laid_out_ = true;
  if (order_.size() < chunk_.size() / 2) drop_other_rows();
  texts_.clear();
  for (Column& column : chunk_.columns) take_texts(column);
  sensors_.clear();
  Buffer<uint32_t> local(chunk_.size());
  for (size_t row = 0, end = 0; row < chunk_.size(); row = end) {
    end = chunk_.end_of_sensor(row);
    std::fill(local.begin() + row, local.begin() + end, sensors_.size());
    sensors_.push_back(chunk_.sensors[row]);
  }
  rows_.clear();
  rows_.resize(order_.size());
  cells_.clear();
  const bool is_full =
      std::ranges::all_of(chunk_.columns, [&](const Column& column) { return column.size() == chunk_.size(); });
  is_full ? gather_cells(local) : scatter_cells(local);
}

void Sheet::drop_other_rows() {
  Buffer<uint8_t> keep(chunk_.size(), 0);
  for (const uint32_t row : order_) keep[row] = 1;
  Buffer<uint32_t> new_rows(keep.size());
  std::exclusive_scan(keep.begin(), keep.end(), new_rows.begin(), uint32_t{0});
  for (uint32_t& row : order_) row = new_rows[row];
  chunk_.keep_rows(keep);
}

void Sheet::gather_cells(std::span<const uint32_t> local_sensors) {
  const uint32_t width = chunk_.columns.size();
  const uint32_t* const order = order_.data();
  const Time* const times = chunk_.times.data();
  Row* const rows = rows_.data();
  for (uint32_t row = 0, count = order_.size(); row < count; ++row) {
    rows[row] = {times[order[row]], local_sensors[order[row]], row * width, (row + 1) * width};
  }
  cells_.resize(order_.size() * width);
  for (size_t first = 0; first < order_.size(); first += kBlockRows) {
    const size_t end = std::min(first + kBlockRows, order_.size());
    for (size_t place = 0; place < width; ++place) {
      const Column& column = chunk_.columns[place];
      const uint32_t id = column.position;
      const uint64_t* const bits = column.bits.data();
      const ValueType* const types = column.types.data();
      Cell* const cells = cells_.data() + place;
      for (size_t row = first; row < end; ++row) cells[row * width] = {bits[order[row]], id, types[order[row]]};
    }
  }
}

void Sheet::scatter_cells(std::span<const uint32_t> local_sensors) {
  const size_t size = chunk_.size();
  Buffer<uint32_t> starts(size + 2, 0);
  uint32_t full_columns = 0;
  for (const Column& column : chunk_.columns) {
    if (column.size() == size) {
      ++full_columns;
    } else {
      for (const uint32_t row : column.rows) ++starts[row + 2];
    }
  }
  for (size_t row = 0; row < size; ++row) starts[row + 2] += starts[row + 1] + full_columns;
  cells_.resize(starts.back());
  transpose(std::span(starts).subspan(1));  // Moves each row's start on to its end, which is the next one's start.
  std::ranges::transform(order_, rows_.begin(), [&](uint32_t row) {
    return Row{chunk_.times[row], local_sensors[row], starts[row], starts[row + 1]};
  });
}

void Sheet::take_texts(Column& column) {
  if (std::memchr(column.types.data(), static_cast<int>(ValueType::String), column.size()) == nullptr) return;
  for (size_t cell = 0; cell < column.size(); ++cell) {
    if (column.types[cell] != ValueType::String) continue;
    texts_.push_back(stored_text(column.strings, column.bits[cell]));
    column.bits[cell] = texts_.size() - 1;
  }
}

void Sheet::transpose(std::span<uint32_t> places) {
  Cell* const cells = cells_.data();
  std::vector<uint32_t> dealt(chunk_.columns.size());
  const size_t block = std::max(kBlockRows, chunk_.columns.size());
  for (size_t end_row = block; end_row < chunk_.size() + block; end_row += block) {
    for (size_t each = 0; each < dealt.size(); ++each) {
      const Column& column = chunk_.columns[each];
      const uint32_t id = column.position;
      const uint32_t* rows = column.rows.data();
      const uint64_t* bits = column.bits.data();
      const ValueType* types = column.types.data();
      size_t cell = dealt[each];
      for (const size_t size = column.size(); cell < size && rows[cell] < end_row; ++cell) {
        cells[places[rows[cell]]++] = {bits[cell], id, types[cell]};
      }
      dealt[each] = cell;
    }
  }
}

void Sheet::narrow() {
  lay_out();
  shape_ = Shape::Narrow;
  Buffer<Row> narrow;
  narrow.reserve(cells_.size());
  for (const Row& row : rows_) {
    for (uint32_t cell = row.first_cell; cell < row.end_cell; ++cell) {
      narrow.push_back({row.time, row.sensor, cell, cell + 1});
    }
  }
  rows_.swap(narrow);
}

void Sheet::widen(const WideColumns& wide) {
  lay_out();
  shape_ = Shape::Wide;
  Buffer<Cell> joined(cells_.size());
  uint32_t count = 0;
  size_t times = 0;
  for (const Row row : rows_) {
    if (times == 0 || rows_[times - 1].time != row.time) rows_[times++] = {row.time, 0, count, count};
    const uint32_t sensor = sensors_[row.sensor];
    uint32_t place = wide.first[sensor];
    const uint32_t end = wide.first[sensor + 1];
    for (const Cell& cell : cells(row)) {
      while (place < end && wide.columns[place] < cell.column) ++place;
      if (place < end && wide.columns[place] == cell.column) joined[count++] = {cell.bits, place, cell.type};
    }
    rows_[times - 1].end_cell = count;
  }
  rows_.resize(times);
  cells_.swap(joined);
}

size_t Sheet::sum_text_bytes(const Row& row) const {
  size_t bytes = 0;
  for (const Cell& cell : cells(row)) bytes += cell.type == ValueType::String ? text(cell).size() : 0;
  return bytes;
}

size_t Sheet::size_bytes() const {
  return chunk_.size_bytes() + order_.capacity() * sizeof(uint32_t) + rows_.capacity() * sizeof(Row) +
         cells_.capacity() * sizeof(Cell) + texts_.capacity() * sizeof(std::string_view);
}

}  // namespace weft
