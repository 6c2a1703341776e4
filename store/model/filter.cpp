#include "store/model/filter.hpp"

namespace weft {
namespace {

bool holds(Comparison comparison, std::partial_ordering order) {
  switch (comparison) {
    case Comparison::Equal:
      return std::is_eq(order);
    case Comparison::NotEqual:
      return std::is_neq(order);
    case Comparison::Less:
      return std::is_lt(order);
    case Comparison::LessOrEqual:
      return std::is_lteq(order);
    case Comparison::Greater:
      return std::is_gt(order);
    case Comparison::GreaterOrEqual:
      return std::is_gteq(order);
  }
  return false;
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
    if (const Column* column = chunk.find(filter.column)) {
      for (size_t cell = 0; cell < column->size(); ++cell) {
        const uint32_t row = column->rows[cell];
        still[row] = passing[row] != 0 && filter.passes(column->value(cell));
      }
    }
    passing.swap(still);
  }
  return passing;
}

}  // namespace weft
