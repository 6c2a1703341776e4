#include "columnar/parquet/held_cells.hpp"

#include <cstring>
#include <numeric>

namespace weft::columnar {

void HeldCells::add(const Array& array) {
  const size_t first = values_.size();
  const size_t count = array.values.size();
  const size_t present = array.present.empty() ? count : std::reduce(array.present.begin(), array.present.end(), 0U);
  if (present == count && !has_nulls()) {
    values_.resize(first + count);
    std::ranges::copy(array.values, values_.begin() + first);
  } else {
    if (!has_nulls()) {
      value_rows_.resize(first);
      std::iota(value_rows_.begin(), value_rows_.end(), 0U);
    }
    // With room for one more, every row can be copied, and only the present ones counted.
    values_.resize(first + present + 1);
    value_rows_.resize(first + present + 1);
    for (size_t row = 0, end = first; row < count && present > 0; ++row) {
      values_[end] = array.values[row];
      value_rows_[end] = rows_ + row;
      end += present == count ? 1 : array.present[row];
    }
    values_.pop_back();
    value_rows_.pop_back();
  }
  rows_ += count;
  if (field_->type != Type::Text) return;
  for (uint64_t& value : std::span(values_).subspan(first))
    value = store_text(strings_, stored_text(array.strings, value));
}

void HeldCells::clear() {
  // Room is kept for the next row group, unless that would let every sparse column keep its largest.
  if (size_bytes() > 2 * used_bytes()) *this = HeldCells(*field_);
  rows_ = 0;
  values_.clear();
  value_rows_.clear();
  strings_.clear();
}

}  // namespace weft::columnar
