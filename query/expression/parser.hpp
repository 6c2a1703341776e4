#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>

#include "query/expression/formula.hpp"

namespace weft {

constexpr size_t kMaxExpressionBytes = 16'384;
/// Of brackets, calls, signs and `not`s inside each other.
constexpr size_t kMaxExpressionDepth = 32;

/// Parses an expression of `derive` or `compute`. A column's position in the formula is the index of its name in
/// `names`; of equal names, the last. Throws Fault::Invalid with the character at which the mistake is, and for an
/// unknown name the nearest known one.
Formula parse_formula(std::string_view text, std::span<const std::string_view> names);

/// `NAME=EXPRESSION`, taken apart.
struct Definition {
  std::string name;  ///< Without its quotes, if it had any. Never empty.
  std::string_view expression;
};

/// Throws Fault::Invalid. The result points into `text`.
Definition split_definition(std::string_view text);

}  // namespace weft
