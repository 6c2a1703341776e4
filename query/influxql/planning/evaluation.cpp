#include "query/influxql/planning/evaluation.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "store/model/error.hpp"
#include "store/model/totals.hpp"

namespace weft::influxql {
namespace {

using Kind = Expression::Kind;

struct MathFunction {
  std::string_view name;
  size_t arguments;
  double (*compute)(double, double);
  bool keeps_integers = false;
};

constexpr auto kMathFunctions = std::to_array<MathFunction>({
    {"abs", 1, [](double x, double) { return std::abs(x); }, true},
    {"round", 1, [](double x, double) { return std::round(x); }, true},
    {"floor", 1, [](double x, double) { return std::floor(x); }, true},
    {"ceil", 1, [](double x, double) { return std::ceil(x); }, true},
    {"sqrt", 1, [](double x, double) { return std::sqrt(x); }},
    {"pow", 2, [](double x, double y) { return std::pow(x, y); }},
    {"exp", 1, [](double x, double) { return std::exp(x); }},
    {"ln", 1, [](double x, double) { return std::log(x); }},
    {"log", 2, [](double x, double base) { return std::log(x) / std::log(base); }},
    {"log2", 1, [](double x, double) { return std::log2(x); }},
    {"log10", 1, [](double x, double) { return std::log10(x); }},
    {"sin", 1, [](double x, double) { return std::sin(x); }},
    {"cos", 1, [](double x, double) { return std::cos(x); }},
    {"tan", 1, [](double x, double) { return std::tan(x); }},
    {"asin", 1, [](double x, double) { return std::asin(x); }},
    {"acos", 1, [](double x, double) { return std::acos(x); }},
    {"atan", 1, [](double x, double) { return std::atan(x); }},
    {"atan2", 2, [](double y, double x) { return std::atan2(y, x); }},
});

Value call_math(const Expression& call, std::span<const Value> inputs) {
  const MathFunction& function = *std::ranges::find(kMathFunctions, call.text, &MathFunction::name);
  const Value first = evaluate(call.operands[0], inputs);
  const Value second = function.arguments == 2 ? evaluate(call.operands[1], inputs) : first;
  if (!is_numeric(first) || !is_numeric(second)) return {};
  if (function.keeps_integers && first.type != ValueType::Float) {
    return function.name == "abs" && first.to_double() < 0 ? apply(Operator::Subtract, Value::of_int(0), first) : first;
  }
  return finite_or_null(function.compute(first.to_double(), second.to_double()));
}

/// A null, or a string beside a number, is neither equal nor unequal.
bool holds(Operator op, const Value& left, const Value& right) {
  const std::partial_ordering order = compare(left, right);
  switch (op) {
    case Operator::Equal:
      return std::is_eq(order);
    case Operator::NotEqual:
      return std::is_lt(order) || std::is_gt(order);
    case Operator::Less:
      return std::is_lt(order);
    case Operator::LessOrEqual:
      return std::is_lteq(order);
    case Operator::Greater:
      return std::is_gt(order);
    default:
      return std::is_gteq(order);
  }
}

Value float_arithmetic(Operator op, double left, double right) {
  switch (op) {
    case Operator::Add:
      return finite_or_null(left + right);
    case Operator::Subtract:
      return finite_or_null(left - right);
    case Operator::Multiply:
      return finite_or_null(left * right);
    case Operator::Divide:
    case Operator::DivideWhole:
      return finite_or_null(right == 0 ? 0 : left / right);
    case Operator::Remainder:
      return finite_or_null(std::fmod(left, right));
    default:
      return {};
  }
}

/// Null if the answer is not an Integer.
template <typename Integer>
Value integer_arithmetic(Operator op, const Value& left_value, const Value& right_value) {
  const auto widen = [](const Value& value) {
    return value.type == ValueType::Int ? Int128{value.as_int()} : value.bits;
  };
  const Int128 left = widen(left_value);
  const Int128 right = widen(right_value);
  Integer result = 0;
  const auto narrow = [&](Int128 wide) { return __builtin_add_overflow(wide, 0, &result); };
  bool overflowed = true;
  if (op == Operator::Add) overflowed = narrow(left + right);
  if (op == Operator::Subtract) overflowed = narrow(left - right);
  if (op == Operator::Multiply) overflowed = __builtin_mul_overflow(left, right, &result);
  if (op == Operator::DivideWhole) overflowed = narrow(right == 0 ? 0 : left / right);
  if (op == Operator::Remainder) overflowed = narrow(right == 0 ? 0 : left % right);
  if (op == Operator::BitOr) overflowed = narrow(left | right);
  if (op == Operator::BitXor) overflowed = narrow(left ^ right);
  if (op == Operator::BitAnd) overflowed = narrow(left & right);
  if (overflowed) return {};
  return {std::is_signed_v<Integer> ? ValueType::Int : ValueType::Uint, static_cast<uint64_t>(result)};
}

Value arithmetic(Operator op, const Value& left, const Value& right) {
  if (left.type == ValueType::Bool && right.type == ValueType::Bool) {
    if (op != Operator::BitOr && op != Operator::BitXor && op != Operator::BitAnd) return {};
    return Value::of_bool(integer_arithmetic<uint64_t>(op, left, right).bits != 0);
  }
  if (!is_numeric(left) || !is_numeric(right)) return {};
  if (left.type != ValueType::Float && right.type != ValueType::Float) {
    if (const Value exact = integer_arithmetic<int64_t>(op, left, right); !exact.is_null()) return exact;
    if (const Value exact = integer_arithmetic<uint64_t>(op, left, right); !exact.is_null()) return exact;
  }
  return float_arithmetic(op, left.to_double(), right.to_double());
}

Value operate(const Expression& operation, std::span<const Value> inputs) {
  const auto operand_holds = [&](const Expression& operand) { return is_true(evaluate(operand, inputs)); };
  if (operation.op == Operator::And) return Value::of_bool(std::ranges::all_of(operation.operands, operand_holds));
  if (operation.op == Operator::Or) return Value::of_bool(std::ranges::any_of(operation.operands, operand_holds));
  const Value left = evaluate(operation.operands[0], inputs);
  if (operation.op == Operator::Matches || operation.op == Operator::DoesNotMatch) {
    return Value::of_bool(left.type == ValueType::String &&
                          operation.operands[1].pattern->found_in(left.text) == (operation.op == Operator::Matches));
  }
  return apply(operation.op, left, evaluate(operation.operands[1], inputs));
}

}  // namespace

Value cast_to(ValueType type, const Value& value) {
  if (type == ValueType::Float && is_numeric(value)) return Value::of_float(value.to_double());
  if (type == ValueType::Int && value.type == ValueType::Float && std::abs(value.as_float()) < 0x1p63) {
    return Value::of_int(static_cast<int64_t>(value.as_float()));
  }
  return value;
}

Value apply(Operator op, const Value& left, const Value& right) {
  if (op >= Operator::Add) return arithmetic(op, left, right);
  return Value::of_bool(holds(op, left, right));
}

bool is_math_call(const Expression& call) {
  const auto function = std::ranges::find(kMathFunctions, call.text, &MathFunction::name);
  if (function == kMathFunctions.end()) return false;
  if (call.operands.size() != function->arguments) {
    fail(Fault::Invalid, "{}() takes {} argument(s), not {}", call.text, function->arguments, call.operands.size());
  }
  return true;
}

Value evaluate(const Expression& expression, std::span<const Value> inputs) {
  switch (expression.kind) {
    case Kind::Input:
      return expression.cast == ValueType::Null ? inputs[expression.slot]
                                                : cast_to(expression.cast, inputs[expression.slot]);
    case Kind::String:
      return Value::of_string(expression.text);
    case Kind::Call:
      return call_math(expression, inputs);
    case Kind::Operation:
      return operate(expression, inputs);
    default:
      return expression.number;
  }
}

}  // namespace weft::influxql
