#include "query/request/parameter_values.hpp"

#include <charconv>
#include <cmath>

#include "store/model/names.hpp"

namespace weft {
namespace {

template <typename Number>
std::optional<Number> whole_text_as(std::string_view text) {
  Number number{};
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  return error == std::errc() && end == text.end() ? std::optional(number) : std::nullopt;
}

}  // namespace

uint64_t parse_count(std::string_view text) {
  const uint64_t count = whole_text_as<uint64_t>(text).value_or(0);
  if (count == 0) fail(Fault::Invalid, "{} is not a whole number of 1 or more", in_quotes(text));
  return count;
}

Value number_in(std::string_view text) {
  if (text.starts_with('+')) text.remove_prefix(1);
  if (const auto number = whole_text_as<int64_t>(text)) return Value::of_int(*number);
  if (const auto number = whole_text_as<uint64_t>(text)) return Value::of_uint(*number);
  const auto number = whole_text_as<double>(text);
  return number && std::isfinite(*number) ? Value::of_float(*number) : Value{};
}

}  // namespace weft
