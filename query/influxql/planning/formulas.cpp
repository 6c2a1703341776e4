#include "query/influxql/planning/formulas.hpp"

#include "query/expression/functions.hpp"
#include "store/model/error.hpp"

namespace weft::influxql {
namespace {

using Kind = Expression::Kind;

void push(Formula& formula, const Expression& expression) {
  const std::vector<Expression>& operands = expression.operands;
  if (expression.is(Kind::Input)) {
    formula.push_column(expression.slot);
    if (expression.cast == ValueType::Float) formula.push(Operation::ToFloat);
    if (expression.cast == ValueType::Int) formula.push(Operation::ToInteger);
  } else if (operands.empty()) {
    formula.push_constant(expression.is(Kind::String) ? Value::of_string(expression.text) : expression.number);
  } else if (expression.is_match()) {
    push(formula, operands[0]);
    formula.push_text_test([pattern = *operands[1].pattern, wanted = expression.is(Operation::Equal)](
                               std::string_view text) { return pattern.found_in(text) == wanted; });
  } else {
    const Operation operation = expression.is(Kind::Call) ? *math_operation(expression) : expression.op;
    for (size_t count = 1; count <= operands.size(); ++count) {
      push(formula, operands[count - 1]);
      if (count >= operands_of(operation)) formula.push(operation);
    }
  }
}

}  // namespace

std::optional<Operation> math_operation(const Expression& call) {
  for (const MathFunction& function : kMathFunctions) {
    if (!function.in_influxql || !call.is_call(function.name)) continue;
    const size_t arguments = operands_of(function.operation);
    if (call.operands.size() == arguments) return function.operation;
    fail(Fault::Invalid, "{}() takes {} argument(s), not {}", call.text, arguments, call.operands.size());
  }
  return std::nullopt;
}

Formula formula_of(const Expression& expression) {
  Formula formula(Dialect::InfluxQl);
  push(formula, expression);
  return formula;
}

}  // namespace weft::influxql
