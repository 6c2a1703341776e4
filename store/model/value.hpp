#pragma once

#include <bit>
#include <compare>
#include <cstdint>
#include <string_view>

namespace weft {

__extension__ using Int128 = __int128;

/// The numbers are stored on disk.
enum class ValueType : uint8_t { Null = 0, Float = 1, Int = 2, Uint = 3, Bool = 4, String = 5 };

/// One cell's value. A float is always finite. A string's bytes belong to someone else.
struct Value {
  ValueType type = ValueType::Null;
  uint64_t bits = 0;      ///< The number or bool, as its own bit pattern.
  std::string_view text;  ///< For strings only.

  static Value of_float(double number) { return {ValueType::Float, std::bit_cast<uint64_t>(number), {}}; }
  static Value of_int(int64_t number) { return {ValueType::Int, static_cast<uint64_t>(number), {}}; }
  static Value of_uint(uint64_t number) { return {ValueType::Uint, number, {}}; }
  static Value of_bool(bool flag) { return {ValueType::Bool, flag ? 1U : 0U, {}}; }
  static Value of_string(std::string_view bytes) { return {ValueType::String, 0, bytes}; }

  [[nodiscard]] bool is_null() const { return type == ValueType::Null; }
  /// Bools count as the numbers 0 and 1.
  [[nodiscard]] bool is_number() const { return type != ValueType::Null && type != ValueType::String; }
  [[nodiscard]] double as_float() const { return std::bit_cast<double>(bits); }
  [[nodiscard]] int64_t as_int() const { return static_cast<int64_t>(bits); }
  /// The nearest double to a number of any type.
  [[nodiscard]] double to_double() const {
    if (type == ValueType::Float) return as_float();
    return type == ValueType::Int ? static_cast<double>(as_int()) : static_cast<double>(bits);
  }
  /// An integer of either sign, or a bool.
  [[nodiscard]] Int128 to_int128() const { return type == ValueType::Int ? Int128{as_int()} : bits; }
  /// A number of any type, exactly.
  [[nodiscard]] long double to_long_double() const {
    if (type == ValueType::Float) return as_float();
    return type == ValueType::Int ? static_cast<long double>(as_int()) : static_cast<long double>(bits);
  }

  /// Same type and same bits: 1.0 is not 1i, and 0.0 is not -0.0.
  bool operator==(const Value&) const = default;
};

/// Compares numbers of any types exactly, and strings bytewise. Anything else is unordered.
std::partial_ordering compare(const Value& left, const Value& right);

}  // namespace weft
