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

namespace {

constexpr auto kPowersOfTen = [] {
  std::array<uint64_t, 20> powers{1};
  for (size_t place = 1; place < powers.size(); ++place) powers[place] = powers[place - 1] * 10;
  return powers;
}();

/// For a `size` from 0.001 up that is not whole. fmt is quick to find its digits, but slow to lay them out.
char* write_with_point(char* out, double size) {
  const auto [digits, exponent] = fmt::detail::dragonbox::to_decimal(size);
  const uint64_t unit = kPowersOfTen[-exponent];
  const auto whole = static_cast<int64_t>(size);
  char* const point = write_unsigned(out, whole);
  // A leading 1 keeps the fraction's zeros, and the point then takes its place.
  char* const end = write_unsigned(point, unit + (digits - whole * unit));
  *point = '.';
  return end;
}

}  // namespace

char* write_any_float(char* out, double number) {
  const double size = std::fabs(number);
  if (size >= 0.001 && size < 0x1p52 && static_cast<double>(static_cast<int64_t>(size)) != size) {
    *out = '-';
    return write_with_point(out + (number < 0), size);
  }
  // Many JSON readers take -0 for the integer zero.
  if (number == 0 && std::signbit(number)) return std::ranges::copy(std::string_view("-0.0"), out).out;
  // Weft itself takes a whole number past 2^53 for an integer.
  const bool looks_integer = size > 0x1p53 && size < 1e16;
  out = fmt::format_to(out, FMT_COMPILE("{}"), number);
  return looks_integer ? std::ranges::copy(std::string_view(".0"), out).out : out;
}

}  // namespace weft
