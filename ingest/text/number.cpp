#include "ingest/text/number.hpp"

#include <charconv>
#include <cmath>

#include <fast_float/fast_float.h>

namespace weft {

std::optional<Value> float_in(std::string_view text, char point) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  double number = 0;
  const char* start = text.data();
  const char* end = start + text.size();
  const auto [stop, error] = fast_float::from_chars_advanced(
      start, end, number, fast_float::parse_options(fast_float::chars_format::general, point));
  if (error == std::errc::invalid_argument || stop != end) return std::nullopt;
  if (std::isfinite(number)) return Value::of_float(number);
  const bool overflowed = is_digit(text.back()) || text.back() == point;
  return overflowed ? std::nullopt : std::optional(Value());
}

std::optional<Value> number_in(std::string_view text, char point) {
  const auto number = float_in(text, point);
  if (!number || std::abs(number->as_float()) < static_cast<double>(kLargestExactFloat)) return number;
  const bool negative = text[0] == '-';
  if (!is_digit(text[0])) text.remove_prefix(1);
  uint64_t magnitude = 0;
  const auto [stop, error] = std::from_chars(text.data(), text.data() + text.size(), magnitude);
  if (error != std::errc() || stop != text.data() + text.size() || magnitude <= kLargestExactFloat) return number;
  constexpr uint64_t kSignBit = uint64_t{1} << 63U;
  if (negative) return magnitude <= kSignBit ? Value::of_int(static_cast<int64_t>(0 - magnitude)) : number;
  return whole_number(magnitude);
}

std::optional<Value> bool_in(std::string_view text) {
  if (text == "true" || text == "True" || text == "TRUE") return Value::of_bool(true);
  if (text == "false" || text == "False" || text == "FALSE") return Value::of_bool(false);
  return std::nullopt;
}

Value bare_value(std::string_view text) {
  if (text == "null") return {};
  if (const auto number = number_in(text)) return *number;
  if (const auto flag = bool_in(text)) return *flag;
  const bool quoted =
      text.size() > 1 && text[0] == '"' && text.find_first_of("\"\\", 1) == text.size() - 1 && text.back() == '"';
  return Value::of_string(quoted ? text.substr(1, text.size() - 2) : text);
}

}  // namespace weft
