#pragma once

#include <span>
#include <string_view>

#include "query/influxql/parsing/syntax.hpp"

// InfluxQL's arithmetic and logic. What has no answer, such as a sum with a null or a string, is null.

namespace weft::influxql {

/// Whether `value` is a float or an integer. Bools are no numbers in InfluxQL.
inline bool is_numeric(const Value& value) { return value.is_number() && value.type != ValueType::Bool; }
inline bool is_true(const Value& value) { return value.type == ValueType::Bool && value.bits != 0; }

/// A number as a Float or, cut towards zero, as an Int. Any other value or type leaves it as it is.
Value cast_to(ValueType type, const Value& value);

/// For all operators but the two that take a regular expression.
Value apply(Operator op, const Value& left, const Value& right);

/// Whether `call` is of a function of single values, such as `sqrt`. Throws Fault::Invalid if it miscounts arguments.
bool is_math_call(const Expression& call);

/// Computes an expression whose names and other calls have become inputs. A string may point into either argument.
Value evaluate(const Expression& expression, std::span<const Value> inputs);

}  // namespace weft::influxql
