#include "columnar/cell_layout.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <string>

#include "columnar/file_bytes.hpp"
#include "store/model/totals.hpp"

namespace weft::columnar {
namespace {

constexpr int64_t kJulianDayOf1970 = 2'440'588;
constexpr size_t kMaxDecimalBytes = 32;
constexpr int64_t kLargestExactFloat = int64_t{1} << 53;
constexpr auto kExactPowersOfTen = [] {
  std::array<double, 23> powers{1};
  for (size_t place = 1; place < powers.size(); ++place) powers[place] = powers[place - 1] * 10;
  return powers;
}();

uint64_t unsigned_in(std::string_view bytes) {
  if (bytes.size() == 8) return load<uint64_t>(bytes);
  if (bytes.size() == 4) return load<uint32_t>(bytes);
  return bytes.size() == 2 ? load<uint16_t>(bytes) : load<uint8_t>(bytes);
}

int64_t signed_in(std::string_view bytes) {
  const size_t spare_bits = 64 - 8 * bytes.size();
  return static_cast<int64_t>(unsigned_in(bytes) << spare_bits) >> spare_bits;
}

double half_float(uint16_t bits) {
  const int exponent = bits >> 10 & 31;
  const int fraction = bits & 1023;
  if (exponent == 31) return NAN;
  const double size = exponent == 0 ? std::ldexp(fraction, -24) : std::ldexp(fraction + 1024, exponent - 25);
  return bits >> 15 == 0 ? size : -size;
}

double float_in(std::string_view bytes) {
  if (bytes.size() == 8) return load<double>(bytes);
  return bytes.size() == 4 ? load<float>(bytes) : half_float(load<uint16_t>(bytes));
}

Value clamped_time(Int128 nanoseconds) {
  return Value::of_int(static_cast<Time>(std::clamp<Int128>(nanoseconds, kMinTime, kMaxTime)));
}

/// In two's complement, with the highest byte first.
using LongInteger = std::array<uint8_t, kMaxDecimalBytes>;

std::string digits_of(LongInteger number) {
  const bool negative = number[0] >= 0x80;
  unsigned carry = 1;
  for (auto byte = number.rbegin(); negative && byte != number.rend(); ++byte, carry >>= 8U) {
    carry += static_cast<uint8_t>(~*byte);
    *byte = carry;
  }
  std::string digits;
  do {
    unsigned rest = 0;
    for (uint8_t& byte : number) {
      rest = rest * 256 + byte;
      byte = rest / 10;
      rest %= 10;
    }
    digits += static_cast<char>('0' + rest);
  } while (number != LongInteger{});
  if (negative) digits += '-';
  std::ranges::reverse(digits);
  return digits;
}

Value decimal_from_digits(std::string digits, int64_t scale) {
  const bool is_integer = scale == 0;
  for (; scale > 0 && digits.size() > 1 && digits.ends_with('0'); --scale) digits.pop_back();
  const auto parses = [&](auto& number) {
    return std::from_chars(digits.data(), digits.data() + digits.size(), number).ec == std::errc();
  };
  if (int64_t whole = 0; scale == 0 && parses(whole)) {
    if (is_integer || whole > kLargestExactFloat || whole < -kLargestExactFloat) return Value::of_int(whole);
  } else if (uint64_t large = 0; scale == 0 && parses(large)) {
    return Value::of_uint(large);
  }
  digits += fmt::format("e{}", -scale);
  double number = 0;
  return parses(number) ? Value::of_float(number) : Value{};
}

Value decimal_in(std::string_view bytes, bool is_big_endian, int64_t scale) {
  expect(!bytes.empty() && bytes.size() <= kMaxDecimalBytes, "a decimal has no bytes, or too many");
  LongInteger number;
  number.fill(static_cast<signed char>(is_big_endian ? bytes.front() : bytes.back()) < 0 ? 0xFF : 0);
  if (is_big_endian) {
    std::ranges::copy(bytes, number.end() - bytes.size());
  } else {
    std::ranges::copy(bytes, number.rbegin());
  }
  const bool is_short =
      std::all_of(number.begin(), number.end() - 6, [&](uint8_t byte) { return byte == number[0]; }) &&
      (number[0] == 0 || number[0] == 0xFF);
  if (!is_short || scale < 0 || scale >= std::ssize(kExactPowersOfTen))
    return decimal_from_digits(digits_of(number), scale);
  uint64_t low = 0;
  for (const uint8_t byte : std::span(number).last(8)) low = low << 8U | byte;
  const auto whole = static_cast<int64_t>(low);
  // Both are exact as floats, so their quotient is rounded once.
  return scale == 0 ? Value::of_int(whole) : Value::of_float(static_cast<double>(whole) / kExactPowersOfTen[scale]);
}

}  // namespace

Value CellLayout::value_of(std::string_view bytes) const {
  switch (kind) {
    case Kind::Bit:
      return Value::of_bool(bytes[0] != 0);
    case Kind::Signed:
      return Value::of_int(signed_in(bytes));
    case Kind::Unsigned:
      return Value::of_uint(unsigned_in(bytes));
    case Kind::Float:
      return finite_or_null(float_in(bytes));
    case Kind::Ticks:
      return clamped_time(Int128{signed_in(bytes)} * scale);
    case Kind::Int96:
      return clamped_time(Int128{load<int32_t>(bytes, 2) - kJulianDayOf1970} * kDay + load<int64_t>(bytes));
    case Kind::Decimal:
    case Kind::BigEndianDecimal:
      return decimal_in(bytes, kind == Kind::BigEndianDecimal, scale);
    default:
      return Value::of_string(bytes);
  }
}

}  // namespace weft::columnar
