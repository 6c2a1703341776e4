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

char* write_any_float(char* out, double number) {
  // Many JSON readers take -0 for the integer zero.
  if (number == 0 && std::signbit(number)) return std::ranges::copy(std::string_view("-0.0"), out).out;
  // Weft itself takes a whole number past 2^53 for an integer.
  const bool looks_integer = std::fabs(number) > 0x1p53 && std::fabs(number) < 1e16;
  out = fmt::format_to(out, FMT_COMPILE("{}"), number);
  return looks_integer ? std::ranges::copy(std::string_view(".0"), out).out : out;
}

}  // namespace weft
