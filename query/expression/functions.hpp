#pragma once

#include <array>
#include <string_view>

#include "query/expression/operation.hpp"

namespace weft {

/// A function of single values, as it is called in an expression.
struct MathFunction {
  std::string_view name;
  Operation operation;
  bool in_influxql = true;
  bool takes_more = false;  ///< Than its operation's operands: `min(a,b,c)` is `min(min(a,b),c)`.
};

/// Some names are there twice, for different counts of arguments.
constexpr auto kMathFunctions = std::to_array<MathFunction>({
    {"abs", Operation::Abs},
    {"sign", Operation::Sign, false},
    {"round", Operation::Round},
    {"round", Operation::RoundTo, false},
    {"floor", Operation::Floor},
    {"ceil", Operation::Ceil},
    {"sqrt", Operation::Sqrt},
    {"pow", Operation::Pow},
    {"exp", Operation::Exp},
    {"ln", Operation::Ln},
    {"log", Operation::Ln, false},
    {"log", Operation::Log},
    {"log2", Operation::Log2},
    {"log10", Operation::Log10},
    {"sin", Operation::Sin},
    {"cos", Operation::Cos},
    {"tan", Operation::Tan},
    {"asin", Operation::Asin},
    {"acos", Operation::Acos},
    {"atan", Operation::Atan},
    {"atan2", Operation::Atan2},
    {"radians", Operation::Radians, false},
    {"degrees", Operation::Degrees, false},
    {"min", Operation::Least, false, true},
    {"max", Operation::Greatest, false, true},
    {"coalesce", Operation::Coalesce, false, true},
    {"if", Operation::If, false},
});

}  // namespace weft
