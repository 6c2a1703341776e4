#include "columnar/column_types.hpp"

#include <algorithm>

namespace weft::columnar {

bool TypesSeen::fit_floats(ValueType type, std::span<const uint64_t> bits) {
  constexpr uint64_t kExact = uint64_t{1} << 53U;
  const uint64_t shift = type == ValueType::Int ? kExact : 0;
  uint64_t all = 0;
  for (const uint64_t each : bits) all |= each + shift;
  if (all < kExact + shift) return true;
  return std::ranges::all_of(bits, [&](uint64_t each) { return as_exact_float({type, each}).has_value(); });
}

ValueType TypesSeen::value_type() const {
  const unsigned numbers = types_ & (flag(ValueType::Float) | flag(ValueType::Int) | flag(ValueType::Uint));
  if (numbers == flag(ValueType::Int)) return ValueType::Int;
  if (numbers == flag(ValueType::Uint)) return ValueType::Uint;
  if (numbers != 0) return ValueType::Float;
  if ((types_ & flag(ValueType::Bool)) != 0) return ValueType::Bool;
  return (types_ & flag(ValueType::String)) != 0 ? ValueType::String : ValueType::Float;
}

Type TypesSeen::type() const {
  switch (value_type()) {
    case ValueType::Int:
      return Type::Int;
    case ValueType::Uint:
      return Type::Uint;
    case ValueType::Bool:
      return Type::Bool;
    case ValueType::String:
      return Type::Text;
    default:
      return Type::Float;
  }
}

bool TypesSeen::has_literals() const {
  return overflows(ValueType::Bool) || (value_type() == ValueType::Float && !fit_floats_);
}

std::optional<uint64_t> as_exact_float(const Value& value) {
  if (value.type != ValueType::Int && value.type != ValueType::Uint) return std::nullopt;
  const Value number = Value::of_float(value.to_double());
  return std::is_eq(compare(number, value)) ? std::optional(number.bits) : std::nullopt;
}

}  // namespace weft::columnar
