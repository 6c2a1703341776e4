#include "query/output/number_text.hpp"

#include <algorithm>
#include <string_view>

#include <fmt/compile.h>

namespace weft {

constinit const std::array<uint32_t, 10'000> kFourDigits = [] {
  std::array<uint32_t, 10'000> table{};
  for (uint32_t n = 0; n < table.size(); ++n) {
    table[n] = n / 1000 | (n / 100 % 10) << 8U | (n / 10 % 10) << 16U | (n % 10) << 24U;
  }
  return table;
}();

char* write_any_float(char* out, double number, WholeFloats wholes) {
  const double size = std::fabs(number);
  // Many JSON readers take -0 for the integer zero, and Weft itself takes a whole number past 2^53 for an integer.
  const bool needs_point = wholes == WholeFloats::Pointed || size == 0 || size > 0x1p53;
  const bool has_digits_only = size < 1e16 && size == std::floor(size);  // From there on, it has an exponent.
  out = fmt::format_to(out, FMT_COMPILE("{}"), number);
  return needs_point && has_digits_only ? std::ranges::copy(std::string_view(".0"), out).out : out;
}

}  // namespace weft
