#include "store/model/filter.hpp"

#include <algorithm>
#include <functional>

#include "store/model/comparison.hpp"

namespace weft {
namespace {

/// For a column whose cells are all of the type of `bound`.
template <typename Number>
void flag_passing(const Column& column, Comparison comparison, Number bound, uint8_t* flags) {
  const NumberTest passes(comparison);
  const uint32_t* row = column.rows.data();
  for (const uint64_t bits : column.bits) flags[*row++] = passes(std::bit_cast<Number>(bits), bound);
}

void flag_passing(const Column& column, const Filter& filter, uint8_t* flags) {
  const ValueType type = column.uniform_type();
  const Value as_float = Value::of_float(filter.number.to_double());
  if (type == ValueType::Float && std::is_eq(compare(as_float, filter.number))) {
    flag_passing(column, filter.comparison, as_float.as_float(), flags);
  } else if (type == ValueType::Int && filter.number.type == ValueType::Int) {
    flag_passing(column, filter.comparison, filter.number.as_int(), flags);
  } else {
    for (size_t cell = 0; cell < column.size(); ++cell) flags[column.rows[cell]] = filter.passes(column.value(cell));
  }
}

}  // namespace

bool Filter::passes(const Value& value) const {
  if (value.type != ValueType::String) return holds(comparison, compare(value, number));
  // "offline" sorts after "30", but nobody who asks for temperature>30 wants it.
  const bool orders = comparison != Comparison::Equal && comparison != Comparison::NotEqual;
  return !(orders && number.is_number()) && holds(comparison, value.text <=> std::string_view(text));
}

bool Filter::may_pass(const Value& min, const Value& max) const {
  if (comparison == Comparison::Equal) return std::is_lteq(compare(min, number)) && std::is_gteq(compare(max, number));
  return passes(min) || passes(max);
}

Buffer<uint8_t> passing_rows(const Chunk& chunk, std::span<const Filter> filters) {
  Buffer<uint8_t> passing(chunk.size(), 1);
  for (const Filter& filter : filters) {
    Buffer<uint8_t> still(chunk.size(), 0);
    if (const Column* column = chunk.find(filter.column)) flag_passing(*column, filter, still.data());
    if (&filter != filters.data()) std::ranges::transform(still, passing, still.begin(), std::bit_and());
    passing.swap(still);
  }
  return passing;
}

}  // namespace weft
