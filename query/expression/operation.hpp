#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "store/model/filter.hpp"
#include "store/model/value.hpp"

// Arithmetic and logic on single values. Integers stay exact where the answer fits 64 bits, and else become floats.
// What has no answer, such as a sum with text or a float past the largest, is null.

namespace weft {

/// Where the two languages differ, besides in having operations of their own.
enum class Dialect : uint8_t {
  Weft,      ///< Bools are the numbers 0 and 1. Text is no value, and a condition on no value has none.
  InfluxQl,  ///< Bools are no numbers. Text can be compared, and a condition on no value is false.
};

enum class Operation : uint8_t {
  Or,
  And,
  // In the order of `Comparison`.
  Equal,
  NotEqual,
  Less,
  LessOrEqual,
  Greater,
  GreaterOrEqual,
  // Of two numbers.
  Add,
  Subtract,
  Multiply,
  Divide,           ///< Always gives a float.
  DivideOrZero,     ///< As `Divide`, but x/0 is 0.
  DivideWhole,      ///< As `DivideOrZero`, but two integers give an integer.
  Remainder,        ///< Has the sign of the dividend.
  RemainderOrZero,  ///< As `Remainder`, but of two integers x%0 is 0.
  BitOr,
  BitXor,
  BitAnd,
  Least,
  Greatest,
  Pow,
  Log,
  Atan2,
  RoundTo,  ///< To so many decimals.
  // Of one number.
  Negate,
  Abs,
  Sign,
  Round,
  Floor,
  Ceil,
  Sqrt,
  Exp,
  Ln,
  Log2,
  Log10,
  Sin,
  Cos,
  Tan,
  Asin,
  Acos,
  Atan,
  Radians,
  Degrees,
  // Of one value of any type.
  Not,
  ToFloat,    ///< Leaves what is no number as it is.
  ToInteger,  ///< The same. It cuts towards zero, and leaves a float that is too large.
  // These pick one of their operands.
  Coalesce,  ///< The first of two that is not null.
  If,
};

constexpr bool is_comparison(Operation operation) {
  return operation >= Operation::Equal && operation <= Operation::GreaterOrEqual;
}
constexpr Comparison comparison_of(Operation operation) {
  return static_cast<Comparison>(static_cast<int>(operation) - static_cast<int>(Operation::Equal));
}
constexpr bool is_arithmetic(Operation operation) { return operation >= Operation::Add && operation < Operation::Not; }
constexpr size_t operands_of(Operation operation) {
  if (operation == Operation::If) return 3;
  return operation >= Operation::Negate && operation < Operation::Coalesce ? 1 : 2;
}

/// What a value says as a condition. Nothing, in Weft's dialect, if it is no number.
std::optional<bool> truth_of(const Value& value, Dialect dialect);

/// For all operations but `If`. One that takes a single operand ignores `right`.
Value apply(Operation operation, Dialect dialect, const Value& left, const Value& right = {});

}  // namespace weft
