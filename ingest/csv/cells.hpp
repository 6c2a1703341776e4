#pragma once

#include <optional>
#include <string_view>

#include "store/model/value.hpp"

namespace weft {

/// A cell as a number whose decimal mark is `point`, with any marks between thousands: `1.234,5`, `1'234.5`.
std::optional<Value> csv_number(std::string_view cell, char point);

/// A cell that is no number: null if it means "no reading", a bool, or a string.
Value csv_word(std::string_view cell);

/// Whether `cell` looks like a number, but would lose something as one: `0001`, `12E4`, or a SIM card's 20 digits.
bool is_code(std::string_view cell);

constexpr std::string_view kCharsetAdvice = "name the encoding, such as charset=windows-1252";

constexpr char other_point(char point) { return point == '.' ? ',' : '.'; }

}  // namespace weft
