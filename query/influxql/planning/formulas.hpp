#pragma once

#include "query/expression/formula.hpp"
#include "query/influxql/parsing/syntax.hpp"

namespace weft::influxql {

/// Whether `value` is a float or an integer. Bools are no numbers in InfluxQL.
inline bool is_numeric(const Value& value) { return value.is_number() && value.type != ValueType::Bool; }

inline Value apply(Operation operation, const Value& left, const Value& right = {}) {
  return apply(operation, Dialect::InfluxQl, left, right);
}

/// A number as a Float or, cut towards zero, as an Int. Any other value or type leaves it as it is.
inline Value cast_to(ValueType type, const Value& value) {
  if (type != ValueType::Float && type != ValueType::Int) return value;
  return apply(type == ValueType::Float ? Operation::ToFloat : Operation::ToInteger, value);
}

/// Nothing unless `call` is of a function such as `sqrt`. Throws Fault::Invalid if it miscounts the arguments.
std::optional<Operation> math_operation(const Expression& call);

/// Of an expression whose names and other calls have become inputs. Their slots are the positions that it reads.
Formula formula_of(const Expression& expression);

}  // namespace weft::influxql
