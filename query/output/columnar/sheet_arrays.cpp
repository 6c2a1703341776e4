#include "query/output/columnar/sheet_arrays.hpp"

#include <algorithm>

#include "columnar/annotations.hpp"
#include "store/model/limits.hpp"

namespace weft {
namespace {

constexpr size_t kUsualBatchBytes = 224 * kKiB;
/// With fewer, a batch would be mostly the description of its fields.
constexpr size_t kLeastRows = 256;
constexpr size_t kCellBytes = sizeof(uint64_t) + 1;
/// Spreading a chunk's columns over all its rows may make them this many times as large.
constexpr size_t kMostSpread = 3;

template <typename Element>
void gather(const Element* source, std::span<const uint32_t> rows, Buffer<Element>& out) {
  out.resize(rows.size());
  std::ranges::transform(rows, out.begin(), [source](uint32_t row) { return source[row]; });
}

/// Where nothing overflows, a cell that is not of its field's type is an integer among floats.
uint64_t converted(const Value& value, ValueType type) {
  const auto number = columnar::as_exact_float(value);
  if (!number || type != ValueType::Float) fail_for_changed_page();
  return *number;
}

void fill_with_nulls(columnar::Array& array, size_t count) {
  array.values.assign(count, 0);
  array.present.assign(count, 0);
  array.strings.clear();
}

}  // namespace

SheetArrays::SheetArrays(const Heading& heading, const FileLayout& layout, size_t max_bytes)
    : heading_(heading),
      layout_(layout),
      batch_bytes_(
          std::min(max_bytes, std::max(kUsualBatchBytes, kLeastRows * kCellBytes * layout.schema.fields.size()))),
      arrays_(layout.schema.fields.size()) {}

bool SheetArrays::suits_columns(const Sheet& sheet) const {
  if (!is_whole_chunk(heading_, sheet) || !heading_.kinds.empty()) return false;
  size_t cells = 0;
  for (const Column& column : sheet.chunk().columns) {
    if (layout_.values[column.position].overflow) return false;
    cells += column.size();
  }
  return sheet.size() * sheet.chunk().columns.size() <= kMostSpread * cells;
}

void SheetArrays::start(Sheet& sheet) {
  sheet_ = &sheet;
  size_ = sheet.size();
  row_ = 0;
  by_columns_ = suits_columns(sheet);
  dense_.clear();
  longest_text_bytes_ = 0;
  if (!by_columns_) return;
  dense_.resize(layout_.values.size());
  for (const Column& column : sheet.chunk().columns) spread(column, size_);
}

void SheetArrays::spread(const Column& column, size_t rows) {
  DenseColumn& dense = dense_[column.position];
  dense.source = &column;
  const ValueType type = layout_.values[column.position].type;
  if (type == ValueType::String) {
    size_t longest = 0;
    for (size_t cell = 0; cell < column.size(); ++cell) longest = std::max(longest, column.value(cell).text.size());
    longest_text_bytes_ += longest;
  }
  if (column.size() == rows && column.uniform_type() == type) return;
  dense.bits.assign(rows, 0);
  dense.present.assign(rows, 0);
  uint64_t* const bits = dense.bits.data();
  uint8_t* const present = dense.present.data();
  const uint32_t* const cell_rows = column.rows.data();
  const ValueType* const types = column.types.data();
  const uint64_t* const cell_bits = column.bits.data();
  for (size_t cell = 0, cells = column.size(); cell < cells; ++cell) {
    if (types[cell] == ValueType::Null) continue;
    bits[cell_rows[cell]] = types[cell] == type ? cell_bits[cell] : converted(column.value(cell), type);
    present[cell_rows[cell]] = 1;
  }
}

std::span<const columnar::Array> SheetArrays::next() {
  const size_t row_bytes = arrays_.size() * kCellBytes + longest_text_bytes_;
  size_t count = std::clamp<size_t>(batch_bytes_ / row_bytes, 1, size_ - row_);
  if (by_columns_) {
    gather_columns(count);
  } else {
    const auto rows = sheet_->rows().subspan(row_, count);
    count = 0;
    for (size_t bytes = 0; count < rows.size() && (count == 0 || bytes < batch_bytes_); ++count) {
      bytes += row_bytes + sheet_->text_bytes(rows[count]);
    }
    fill_from_rows(count);
  }
  row_ += count;
  return arrays_;
}

void SheetArrays::fill_keys(size_t count, auto time_at, auto group_at) {
  const auto fill = [&](size_t field, auto value_at) {
    arrays_[field].values.resize(count);
    uint64_t* const values = arrays_[field].values.data();
    for (size_t row = 0; row < count; ++row) values[row] = value_at(row);
  };
  for (const auto* labels : {&layout_.table, &layout_.sensor}) {
    if (*labels) fill((*labels)->field, [&](size_t row) { return (*labels)->place_of(group_at(row)); });
  }
  if (heading_.time == TimeField::Null) fill_with_nulls(arrays_[*layout_.time], count);
  if (heading_.time != TimeField::Given) return;
  fill(*layout_.time, time_at);
  scale_times(arrays_[*layout_.time]);
}

void SheetArrays::scale_times(columnar::Array& times) const {
  const Duration unit = layout_.time_unit;
  if (unit == 1) return;
  for (uint64_t& bits : times.values) {
    const auto time = static_cast<Time>(bits);
    bits = time / unit - (time % unit < 0 ? 1 : 0);
  }
}

void SheetArrays::gather_columns(size_t count) {
  const Chunk& chunk = sheet_->chunk();
  const std::span<const uint32_t> rows = sheet_->chunk_rows().subspan(row_, count);
  fill_keys(
      count, [&](size_t row) { return chunk.times[rows[row]]; }, [&](size_t row) { return chunk.sensors[rows[row]]; });
  for (size_t place = 0; place < dense_.size(); ++place) {
    const FileLayout::Values& values = layout_.values[place];
    const DenseColumn& dense = dense_[place];
    columnar::Array& array = arrays_[values.field];
    if (values.overflow) fill_with_nulls(arrays_[*values.overflow], count);
    if (dense.source == nullptr) {
      fill_with_nulls(array, count);
      continue;
    }
    gather(dense.bits.empty() ? dense.source->bits.data() : dense.bits.data(), rows, array.values);
    gather(dense.present.data(), rows.first(dense.present.empty() ? 0 : count), array.present);
    if (values.type != ValueType::String) continue;
    array.strings.clear();
    for (uint64_t& bits : array.values) bits = store_text(array.strings, stored_text(dense.source->strings, bits));
  }
}

void SheetArrays::fill_from_rows(size_t count) {
  const std::span<const Sheet::Row> rows = sheet_->rows().subspan(row_, count);
  const std::span<const uint32_t> groups = sheet_->sensors();
  fill_keys(count, [&](size_t row) { return rows[row].time; }, [&](size_t row) { return groups[rows[row].sensor]; });
  for (const FileLayout::Values& values : layout_.values) {
    fill_with_nulls(arrays_[values.field], count);
    if (values.overflow) fill_with_nulls(arrays_[*values.overflow], count);
  }
  const auto& column = layout_.column;
  if (column) arrays_[column->field].values.resize(count);
  for (size_t row = 0; row < count; ++row) {
    for (const Sheet::Cell& cell : sheet_->cells(rows[row])) {
      if (column) arrays_[column->field].values[row] = column->place_of(cell.column);
      const FileLayout::Values& values = layout_.values[column ? 0 : cell.column];
      if (cell.type == ValueType::String) {
        put(values, row, Value::of_string(sheet_->text(cell)));
      } else if (cell.type == values.type) {
        arrays_[values.field].values[row] = cell.bits;
        arrays_[values.field].present[row] = 1;
      } else if (cell.type != ValueType::Null) {
        put(values, row, {cell.type, cell.bits});
      }
    }
  }
  for (const FileLayout::Values& values : layout_.values) {
    if (values.holds_times) scale_times(arrays_[values.field]);
  }
}

/// For text, and for a cell that is not of its field's type.
void SheetArrays::put(const FileLayout::Values& values, size_t row, const Value& value) {
  const auto number = values.type == ValueType::Float ? columnar::as_exact_float(value) : std::nullopt;
  const bool fits = number || value.type == values.type;
  if (!fits && !(value.type == ValueType::String ? values.overflow.has_value() : values.has_literals))
    fail_for_changed_page();
  columnar::Array& array = arrays_[fits ? values.field : *values.overflow];
  array.present[row] = 1;
  if (number) {
    array.values[row] = *number;
  } else {
    array.values[row] = values.has_literals ? store_text(array.strings, columnar::as_literal(value))
                                            : store_text(array.strings, value.text);
  }
}

size_t SheetArrays::size_bytes() const {
  size_t bytes = 0;
  for (const columnar::Array& array : arrays_) bytes += array.values.capacity() * kCellBytes + array.strings.capacity();
  for (const DenseColumn& dense : dense_) bytes += dense.bits.capacity() * kCellBytes;
  return bytes;
}

}  // namespace weft
