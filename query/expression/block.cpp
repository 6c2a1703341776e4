#include "query/expression/block.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <numeric>

namespace weft {

Value Block::at(size_t row) const {
  if (types[row] == ValueType::String)
    return Value::of_string({std::bit_cast<const char*>(bits[row]), text_sizes[row]});
  return types[row] == ValueType::Null ? Value{} : Value{types[row], bits[row], {}};
}

void Block::set(size_t row, const Value& value) {
  held |= set_of(value.type);
  types[row] = value.type;
  bits[row] = value.type == ValueType::String ? std::bit_cast<uint64_t>(value.text.data()) : value.bits;
  text_sizes[row] = value.text.size();
}

void Block::fill(const Value& value, size_t rows) {
  size = rows;
  held = 0;
  set(0, value);
  std::fill_n(types.begin(), rows, value.type);
  std::fill_n(bits.begin(), rows, uint64_t{bits[0]});
  if (value.type == ValueType::String) std::fill_n(text_sizes.begin(), rows, value.text.size());
}

void Block::load(const Column& column, uint32_t first_row, size_t rows) {
  const size_t first = end_of_rows(column.rows, 0, first_row);
  const size_t cells = end_of_rows(column.rows, first, first_row + rows) - first;
  const ValueType* const cell_types = column.types.data() + first;
  const uint64_t* const cell_bits = column.bits.data() + first;
  if (cells == rows) {
    size = rows;
    std::copy_n(cell_types, rows, types.begin());
    std::copy_n(cell_bits, rows, bits.begin());
  } else {
    fill({}, rows);
    const uint32_t* const cell_rows = column.rows.data() + first;
    for (size_t cell = 0; cell < cells; ++cell) {
      types[cell_rows[cell] - first_row] = cell_types[cell];
      bits[cell_rows[cell] - first_row] = cell_bits[cell];
    }
  }

  const bool uniform = cells != 0 && std::memcmp(cell_types, cell_types + 1, cells - 1) == 0;
  held = std::transform_reduce(cell_types, cell_types + (uniform ? 1 : cells), 0U, std::bit_or(), set_of);
  if ((held & set_of(ValueType::String)) == 0) return;
  for (size_t row = 0; row < rows; ++row) {
    if (types[row] == ValueType::String) set(row, Value::of_string(stored_text(column.strings, bits[row])));
  }
}

void Block::drop_text() {
  if ((held & set_of(ValueType::String)) == 0) return;
  std::replace(types.begin(), types.begin() + size, ValueType::String, ValueType::Null);
  held &= ~set_of(ValueType::String);
}

void Block::append_to(Column& column, uint32_t first_row) const {
  if ((held & set_of(ValueType::String)) != 0) {
    for (size_t row = 0; row < size; ++row) {
      if (types[row] != ValueType::Null) column.append(first_row + row, at(row));
    }
    return;
  }
  const size_t start = column.size();
  column.resize(start + size);
  uint32_t* const cell_rows = column.rows.data() + start;
  ValueType* const cell_types = column.types.data() + start;
  uint64_t* const cell_bits = column.bits.data() + start;
  if (std::memchr(types.data(), static_cast<int>(ValueType::Null), size) == nullptr) {
    std::iota(cell_rows, cell_rows + size, first_row);
    std::copy_n(types.begin(), size, cell_types);
    std::copy_n(bits.begin(), size, cell_bits);
    return;
  }
  size_t cells = 0;
  for (size_t row = 0, rows = size; row < rows; ++row) {
    cell_rows[cells] = first_row + row;
    cell_types[cells] = types[row];
    cell_bits[cells] = bits[row];
    cells += types[row] != ValueType::Null ? 1 : 0;
  }
  column.resize(start + cells);
}

}  // namespace weft
