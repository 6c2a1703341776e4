#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <optional>
#include <string_view>

#include "ingest/text/words.hpp"
#include "store/model/ascii.hpp"
#include "store/model/value.hpp"

// Numbers in text. The functions that take a pointer read padded text, eight bytes at a time.

namespace weft {

constexpr std::array<uint32_t, 9> kPowersOfTen{1, 10, 100, 1000, 10'000, 100'000, 1'000'000, 10'000'000, 100'000'000};

struct Digits {
  uint64_t value;
  unsigned count;
};

/// Eight bytes of text, with each digit turned into its value.
inline uint64_t digit_bytes_at(const char* text) { return word_at(text) ^ each_byte('0'); }

/// How many of those, from the first, are digits.
inline unsigned count_digits(uint64_t bytes) {
  return std::countr_zero(((bytes + each_byte(0x80 - 10)) | bytes) & each_byte(0x80)) / 8U;
}

/// The number that the first `count` of them spell.
inline uint64_t value_of_digits(uint64_t word, unsigned count) {
  const unsigned half_shift = 32 - 4 * count;
  word = word << half_shift << half_shift;
  word = (word * 2561 >> 8U) & 0x00FF00FF00FF00FF;
  word = (word * 6553601 >> 16U) & 0x0000FFFF0000FFFF;
  return word * 42949672960001 >> 32U;
}

/// The digits at `text`, eight at most, without a branch.
inline Digits leading_digits(const char* text) {
  const uint64_t bytes = digit_bytes_at(text);
  const unsigned count = count_digits(bytes);
  return {value_of_digits(bytes, count), count};
}

/// Reads digits whose `leading_digits` are `digits`, and returns their end; null if there are none, or too many.
inline const char* read_digits(const char* text, Digits digits, uint64_t& number) {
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

inline const char* read_digits(const char* text, uint64_t& number) {
  return read_digits(text, leading_digits(text), number);
}

/// Reads `[-]digits[.digits]`, seven digits at most in each part, and returns where it stopped; or null if there is no
/// digit. `number` is exact if a delimiter stands there: both operands of its one division are.
[[gnu::always_inline]] inline const char* read_short_decimal(const char* text, char point, double& number) {
  const bool negative = *text == '-';
  if (negative) ++text;
  const uint64_t bytes = digit_bytes_at(text);
  const unsigned whole = count_digits(bytes);
  if (whole - 1 >= 7) return nullptr;
  if (text[whole] == point) {
    const uint64_t fraction = digit_bytes_at(text + whole + 1);
    const unsigned places = count_digits(fraction);
    if (places - 1 >= 7) return nullptr;
    const uint32_t scale = kPowersOfTen[places];
    const uint64_t shift = uint64_t{1} << 8 * whole;
    const uint64_t digits = whole + places <= 8
                                ? value_of_digits((bytes & (shift - 1)) | fraction * shift, whole + places)
                                : value_of_digits(bytes, whole) * scale + value_of_digits(fraction, places);
    number = static_cast<double>(static_cast<int64_t>(digits)) / scale;
    text += whole + 1 + places;
  } else {
    number = static_cast<double>(static_cast<int64_t>(value_of_digits(bytes, whole)));
    text += whole;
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

/// `digits[.digits]`.
struct PlainDecimal {
  uint64_t whole = 0;
  Digits fraction{};  ///< Eight digits at most.
};

/// All of `text`, which lies in padded text.
inline std::optional<PlainDecimal> plain_decimal_in(std::string_view text) {
  PlainDecimal number;
  const char* const end = text.data() + text.size();
  const char* const stop = read_digits(text.data(), number.whole);
  if (stop == end) return number;
  if (stop == nullptr || stop > end || *stop != '.') return std::nullopt;
  number.fraction = leading_digits(stop + 1);
  return number.fraction.count > 0 && stop + 1 + number.fraction.count == end ? std::optional(number) : std::nullopt;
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
