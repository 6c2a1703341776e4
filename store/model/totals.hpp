#pragma once

#include <cmath>
#include <cstdint>
#include <span>

#include "store/model/value.hpp"

namespace weft {

/// A computed number as a value: null if it is past what a float holds.
inline Value finite_or_null(double number) { return std::isfinite(number) ? Value::of_float(number) : Value{}; }

/// The count, least, greatest and sum of some cells: what can be said of them in parts and put together later.
struct Totals {
  uint64_t count = 0;    ///< Cells of any type.
  uint64_t numbers = 0;  ///< Those that are numbers or bools; the rest describes them alone.
  uint64_t floats = 0;
  Value min;  ///< Null without numbers. A bool is kept as an Int.
  Value max;
  Int128 integer_sum = 0;
  /// The floats' sum is `float_sum + float_error`, which carries enough digits that the order of adding does not show.
  double float_sum = 0;
  double float_error = 0;
  /// Floats from `kHugeFloat` up could overflow that sum. Theirs is kept apart, in units of `kHugeUnit`.
  double huge_sum = 0;

  static constexpr double kHugeFloat = 0x1p959;
  static constexpr double kHugeUnit = 0x1p65;

  /// Adds cells of one type.
  void add(ValueType type, std::span<const uint64_t> bits);
  void add(const Totals& other);

  [[nodiscard]] bool has_huge_floats() const;
  /// An integer if every number was one and the sum fits 64 bits; else a float. Null without numbers or on overflow.
  [[nodiscard]] Value sum() const;
  /// Null without numbers.
  [[nodiscard]] Value mean() const;
};

}  // namespace weft
