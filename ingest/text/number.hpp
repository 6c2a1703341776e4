#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <optional>
#include <string_view>

#include "ingest/text/words.hpp"
#include "store/model/value.hpp"

// Numbers in text. The functions that take a pointer read padded text, eight bytes at a time.

namespace weft {

constexpr std::array<uint32_t, 9> kPowersOfTen{1, 10, 100, 1000, 10'000, 100'000, 1'000'000, 10'000'000, 100'000'000};

constexpr bool is_digit(char byte) { return byte >= '0' && byte <= '9'; }

struct Digits {
  uint64_t value;
  unsigned count;
};

/// The digits at `text`, eight at most, without a branch.
inline Digits leading_digits(const char* text) {
  uint64_t word = word_at(text) ^ each_byte('0');
  const unsigned count = std::countr_zero(((word + each_byte(0x80 - 10)) | word) & each_byte(0x80)) / 8U;
  const unsigned half_shift = 32 - 4 * count;
  word = word << half_shift << half_shift;
  word = (word * 2561 >> 8U) & 0x00FF00FF00FF00FF;
  word = (word * 6553601 >> 16U) & 0x0000FFFF0000FFFF;
  return {word * 42949672960001 >> 32U, count};
}

/// Reads digits, and returns their end; or null if there are none, or they overflow.
inline const char* read_digits(const char* text, uint64_t& number) {
  Digits digits = leading_digits(text);
  if (digits.count == 0) return nullptr;
  number = digits.value;
  for (text += digits.count; digits.count == 8; text += digits.count) {
    digits = leading_digits(text);
    if (__builtin_mul_overflow(number, kPowersOfTen[digits.count], &number) ||
        __builtin_add_overflow(number, digits.value, &number)) {
      return nullptr;
    }
  }
  return text;
}

/// Reads `[-]digits[.digits]`, seven digits at most in each part, and returns where it stopped; or null if there is no
/// digit. `number` is exact if a delimiter stands there: both operands of its one division are.
[[gnu::always_inline]] inline const char* read_short_decimal(const char* text, char point, double& number) {
  const bool negative = *text == '-';
  if (negative) ++text;
  const Digits whole = leading_digits(text);
  if (whole.count - 1 >= 7) return nullptr;
  text += whole.count;
  if (*text == point) {
    const Digits fraction = leading_digits(text + 1);
    if (fraction.count - 1 >= 7) return nullptr;
    const uint32_t scale = kPowersOfTen[fraction.count];
    number = static_cast<double>(static_cast<int64_t>(whole.value * scale + fraction.value)) / scale;
    text += 1 + fraction.count;
  } else {
    number = static_cast<double>(static_cast<int64_t>(whole.value));
  }
  if (negative) number = -number;
  return text;
}

/// These two succeed only if they read all of `text`, which lies in padded text.
inline bool read_all_digits(std::string_view text, uint64_t& number) {
  const char* start = text.data();
  return read_digits(start, number) == start + text.size();
}

[[gnu::always_inline]] inline bool read_all_short_decimal(std::string_view text, char point, double& number) {
  const char* start = text.data();
  return read_short_decimal(start, point, number) == start + text.size();
}

constexpr uint64_t kLargestExactFloat = uint64_t{1} << 53U;

/// A whole number as JSON and CSV keep it.
inline Value whole_number(uint64_t number) {
  if (number <= kLargestExactFloat) return Value::of_float(static_cast<double>(number));
  return number <= INT64_MAX ? Value::of_int(static_cast<int64_t>(number)) : Value::of_uint(number);
}

/// All of `text` as a float, of any length; null for NaN and the infinities. Nothing if it is none, or overflows.
std::optional<Value> float_in(std::string_view text, char point = '.');
/// Likewise, but a whole number past 2^53 is an integer, as in JSON and CSV.
std::optional<Value> number_in(std::string_view text, char point = '.');
/// `true` or `false`, in small letters, capitals, or with one capital.
std::optional<Value> bool_in(std::string_view text);
/// A value that stands alone: `null`, a number, a bool, or else a string, less any quotes around it.
Value bare_value(std::string_view text);

}  // namespace weft
