#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "query/influxql/parsing/syntax.hpp"

namespace weft::influxql {

enum class Function : uint8_t {
  // Aggregates make a value of a bucket's readings.
  Count,
  CountDistinct,
  Sum,
  Mean,
  Median,
  Mode,
  Spread,
  Stddev,
  Distinct,
  // Selectors pick some of them.
  First,
  Last,
  Min,
  Max,
  Percentile,
  Top,
  Bottom,
  // This one also needs the readings beside the bucket.
  Integral,
  // Transformations turn a series, of readings or of buckets, into another.
  Derivative,
  NonNegativeDerivative,
  Difference,
  NonNegativeDifference,
  MovingAverage,
  Elapsed,
  CumulativeSum,
};

constexpr bool is_selector(Function function) { return function >= Function::First && function <= Function::Bottom; }
/// Whether the pipeline computes it, bucket by bucket.
constexpr bool is_reduction(Function function) { return function < Function::Integral; }
constexpr bool is_transformation(Function function) { return function > Function::Integral; }
constexpr bool loses_first_point(Function function) {
  return is_transformation(function) && function != Function::CumulativeSum;
}
/// Whether it gives text and bools as they are.
constexpr bool keeps_type(Function function) {
  return function == Function::Mode || (function >= Function::Distinct && function <= Function::Last);
}
/// Whether a bucket may give more than one row.
constexpr bool gives_several(Function function) {
  return function == Function::Distinct || function == Function::Top || function == Function::Bottom;
}

/// One function, with all its arguments but the first.
struct Step {
  Function function;
  Value argument;                 ///< A percentage, a count or a length of time. Null if none was given.
  std::vector<std::string> tags;  ///< `top` and `bottom` pick no two readings that agree in these.

  bool operator==(const Step&) const = default;
};

std::string_view name_of(Function function);

/// Checks a call's name and arguments. Throws Fault::Invalid.
Step step_of(const Expression& call);

/// Whether a wildcard in a call of `function` covers fields of this type.
bool wildcard_covers(std::string_view function, ValueType type);

}  // namespace weft::influxql
