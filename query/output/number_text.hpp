#pragma once

#include <array>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include "store/model/value.hpp"

// Numbers as text, for JSON, CSV and line protocol alike. Each function writes at `out`, which needs room for
// `kNumberBytes` however short the text, and returns the text's end.

namespace weft {

constexpr size_t kNumberBytes = 32;

static_assert(std::endian::native == std::endian::little, "digits are assembled in words, first digit lowest");

/// The digits of each number below 10,000, one a byte, as 0 to 9.
extern const std::array<uint32_t, 10'000> kFourDigits;
constexpr uint32_t kEightDigitLimit = 100'000'000;

inline uint64_t eight_digits(uint32_t number) {
  return kFourDigits[number / 10'000] | uint64_t{kFourDigits[number % 10'000]} << 32U;
}

/// Writes all eight digits, and returns the end of the first `count`.
inline char* write_digits(char* out, uint64_t digits, unsigned count) {
  digits |= 0x3030'3030'3030'3030U;
  std::memcpy(out, &digits, sizeof digits);
  return out + count;
}

/// `number` is below `kEightDigitLimit`.
inline char* write_short(char* out, uint32_t number) {
  const uint64_t digits = number < 10'000 ? uint64_t{kFourDigits[number]} << 32U : eight_digits(number);
  const unsigned zeros = std::countr_zero(digits | uint64_t{1} << 56U) / 8;
  return write_digits(out, digits >> (zeros * 8), 8 - zeros);
}

inline char* write_unsigned(char* out, uint64_t number) {
  if (number < kEightDigitLimit) return write_short(out, number);
  const uint64_t upper = number / kEightDigitLimit;
  out = upper < kEightDigitLimit
            ? write_short(out, upper)
            : write_digits(write_short(out, upper / kEightDigitLimit), eight_digits(upper % kEightDigitLimit), 8);
  return write_digits(out, eight_digits(number % kEightDigitLimit), 8);
}

inline char* write_signed(char* out, int64_t number) {
  *out = '-';
  const auto bits = static_cast<uint64_t>(number);
  return write_unsigned(out + (number < 0), number < 0 ? -bits : bits);
}

/// Whether a whole float is `19` or `19.0`.
enum class WholeFloats { Bare, Pointed };

char* write_any_float(char* out, double number, WholeFloats wholes);

/// The fewest digits that read back as `number`, which is finite.
[[gnu::always_inline]] inline char* write_float(char* out, double number, WholeFloats wholes = WholeFloats::Bare) {
  const double size = std::fabs(number);
  if (!(size < 1e7) || std::bit_cast<uint64_t>(number) == std::bit_cast<uint64_t>(-0.0)) {
    return write_any_float(out, number, wholes);
  }
  const auto whole = static_cast<int32_t>(size);
  *out = '-';
  char* const point = write_short(out + (number < 0), whole);
  if (whole == size) {
    if (wholes == WholeFloats::Bare) return point;
    point[0] = '.';
    point[1] = '0';
    return point + 2;
  }

  // No two decimals of 15 digits are the same double. So one that reads back exactly is, less its zeros, the shortest.
  const auto scaled = static_cast<int64_t>(size * kEightDigitLimit + 0.5);  // NOLINT(bugprone-incorrect-roundings)
  if (static_cast<double>(scaled) / kEightDigitLimit != size) return write_any_float(out, number, wholes);
  *point = '.';
  const uint64_t digits = eight_digits(scaled - int64_t{whole} * kEightDigitLimit);
  return write_digits(point + 1, digits, 8 - std::countl_zero(digits) / 8);
}

/// A number, `true` or `false`.
inline char* write_number(char* out, ValueType type, uint64_t bits) {
  if (type == ValueType::Float) return write_float(out, std::bit_cast<double>(bits));
  if (type == ValueType::Int) return write_signed(out, static_cast<int64_t>(bits));
  if (type == ValueType::Uint) return write_unsigned(out, bits);
  std::memcpy(out, bits != 0 ? "true" : "false", 5);
  return out + 5 - bits;
}

}  // namespace weft
