#include "store/model/value.hpp"

#include <limits>

#include "store/model/totals.hpp"

namespace weft {

static_assert(std::numeric_limits<long double>::digits >= 64, "a long double must hold any 64-bit integer");

namespace {

std::partial_ordering compare_numbers(const Value& left, const Value& right) {
  // Rounding keeps the order, except that it can make a large integer equal to another number.
  const std::partial_ordering rounded = left.to_double() <=> right.to_double();
  if (std::is_neq(rounded) || (left.type == ValueType::Float && right.type == ValueType::Float)) return rounded;
  const auto whole = [](const Value& value) {
    return value.type == ValueType::Float ? static_cast<Int128>(value.as_float()) : value.to_int128();
  };
  return whole(left) <=> whole(right);
}

}  // namespace

std::partial_ordering compare(const Value& left, const Value& right) {
  if (left.is_number() && right.is_number()) return compare_numbers(left, right);
  if (left.type == ValueType::String && right.type == ValueType::String) return left.text <=> right.text;
  return std::partial_ordering::unordered;
}

}  // namespace weft
