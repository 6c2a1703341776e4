#include "query/expression/operation.hpp"

#include <type_traits>

#include "query/expression/arithmetic.hpp"
#include "store/model/comparison.hpp"

namespace weft {
namespace {

bool is_number(const Value& value, Dialect dialect) {
  return value.is_number() && (dialect == Dialect::Weft || value.type != ValueType::Bool);
}

Value calculate(Operation operation, const Value& left, const Value& right) {
  return arithmetic::with_functions(operation, [&](auto on_floats, auto on_integers) {
    if constexpr (!std::is_null_pointer_v<decltype(on_integers)>) {
      if (left.type != ValueType::Float && right.type != ValueType::Float) {
        const Int128 exact = on_integers(left.to_int128(), right.to_int128());
        if (exact == static_cast<int64_t>(exact)) return Value::of_int(static_cast<int64_t>(exact));
        if (exact == static_cast<uint64_t>(exact)) return Value::of_uint(static_cast<uint64_t>(exact));
      }
    }
    return finite_or_null(on_floats(left.to_double(), right.to_double()));
  });
}

Value arithmetic_of(Operation operation, Dialect dialect, const Value& left, const Value& right) {
  if (is_number(left, dialect) && is_number(right, dialect)) return calculate(operation, left, right);
  const bool on_bits = operation >= Operation::BitOr && operation <= Operation::BitAnd;
  if (!on_bits || left.type != ValueType::Bool || right.type != ValueType::Bool) return {};
  return Value::of_bool(calculate(operation, left, right).bits != 0);
}

Value compared(Operation operation, Dialect dialect, const Value& left, const Value& right) {
  if (dialect == Dialect::Weft && !(left.is_number() && right.is_number())) return {};
  const std::partial_ordering order = compare(left, right);
  return Value::of_bool(order != std::partial_ordering::unordered && holds(comparison_of(operation), order));
}

Value logic(Operation operation, std::optional<bool> left, std::optional<bool> right) {
  if (!left || !right) return {};
  if (operation == Operation::Not) return Value::of_bool(!*left);
  return Value::of_bool(operation == Operation::And ? *left && *right : *left || *right);
}

}  // namespace

std::optional<bool> truth_of(const Value& value, Dialect dialect) {
  if (dialect == Dialect::InfluxQl) return value.type == ValueType::Bool && value.bits != 0;
  return value.is_number() ? std::optional(value.to_double() != 0) : std::nullopt;
}

Value apply(Operation operation, Dialect dialect, const Value& left, const Value& right) {
  const Value& second = operands_of(operation) == 1 ? left : right;
  if (is_arithmetic(operation)) return arithmetic_of(operation, dialect, left, second);
  if (is_comparison(operation)) return compared(operation, dialect, left, right);
  switch (operation) {
    case Operation::ToFloat:
      return is_number(left, dialect) ? Value::of_float(left.to_double()) : left;
    case Operation::ToInteger:
      if (left.type != ValueType::Float || std::abs(left.as_float()) >= 0x1p63) return left;
      return Value::of_int(static_cast<int64_t>(left.as_float()));
    case Operation::Coalesce:
      return left.is_null() ? right : left;
    default:
      return logic(operation, truth_of(left, dialect), truth_of(second, dialect));
  }
}

}  // namespace weft
