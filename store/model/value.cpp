#include "store/model/value.hpp"

#include <limits>

namespace weft {

static_assert(std::numeric_limits<long double>::digits >= 64, "a long double must hold any 64-bit integer");

std::partial_ordering compare(const Value& left, const Value& right) {
  if (left.type == ValueType::Float && right.type == ValueType::Float) return left.as_float() <=> right.as_float();
  if (left.is_number() && right.is_number()) return left.to_long_double() <=> right.to_long_double();
  if (left.type == ValueType::String && right.type == ValueType::String) return left.text <=> right.text;
  return std::partial_ordering::unordered;
}

}  // namespace weft
