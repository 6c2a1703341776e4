#include "query/request/parameter_values.hpp"

#include <cmath>

#include "store/model/names.hpp"

namespace weft {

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
