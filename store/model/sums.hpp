#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <span>

#include "store/model/totals.hpp"

// Sums that can be taken in parts and put together later, by a query or from stored summaries.
// Arm works out a long double in software, so each cell is added in doubles, unless it is of an extreme size.

namespace weft {

/// Knuth's two-sum: exactly what `left + right` rounds away.
template <typename Float>
Float sum_error(Float left, Float right) {
  const Float sum = left + right;
  const Float added = sum - left;
  return (left - (sum - added)) + (right - added);
}

/// Adds up with twice the digits of a `Float`, so that the order of adding hardly ever shows in a double.
template <typename Float>
class CarefulSum {
 public:
  void add(Float number) {
    error_ += sum_error(sum_, number);
    sum_ += number;
  }
  void add(const CarefulSum& other) {
    add(other.sum_);
    error_ += other.error_;
  }
  /// Adds what a number that was just added had lost to rounding.
  void add_error(Float error) { error_ += error; }
  [[nodiscard]] Float rounded() const { return sum_ + error_; }
  [[nodiscard]] long double total() const { return static_cast<long double>(sum_) + error_; }

 private:
  Float sum_ = 0;
  Float error_ = 0;
};

/// Whether products and sums of such numbers, and what those round away, stay far inside a double's range.
inline bool is_moderate(double number) {
  return std::abs(number) < 0x1p400 && (std::abs(number) > 0x1p-400 || number == 0);
}

/// Whether `to_double` gives the number exactly, and that is moderate.
inline bool is_moderate(const Value& number) {
  return number.type == ValueType::Float ? is_moderate(number.as_float()) : std::abs(number.to_double()) < 0x1p53;
}

/// Dekker's product: exactly what `left * right` rounds away, for moderate numbers.
inline double product_error(double left, double right) {
  const auto high_half = [](double number) {
    const double scaled = number * (0x1p27 + 1);
    return scaled - (scaled - number);
  };
  const double left_high = high_half(left);
  const double right_high = high_half(right);
  const double left_low = left - left_high;
  const double right_low = right - right_high;
  return left_high * right_high - left * right + left_high * right_low + left_low * right_high + left_low * right_low;
}

/// A careful sum of numbers of any size, and of their multiples.
class WideSum {
 public:
  void add(double number) { is_moderate(number) ? moderate_.add(number) : add_extreme(number); }
  void add(const Value& number, uint64_t times) {
    if (!is_moderate(number) || times >= uint64_t{1} << 53U) [[unlikely]] {
      return add_extreme(number.to_long_double() * times);
    }
    const auto factor = static_cast<double>(static_cast<int64_t>(times));
    moderate_.add(number.to_double() * factor);
    moderate_.add_error(product_error(number.to_double(), factor));
  }
  void add(const WideSum& other) {
    moderate_.add(other.moderate_);
    if (other.has_extremes_) extreme_.add(other.extreme_);
    has_extremes_ |= other.has_extremes_;
  }
  [[nodiscard]] long double total() const { return moderate_.total() + extreme_.total(); }
  [[nodiscard]] double divided_by(double divisor) const {
    return has_extremes_ ? static_cast<double>(total() / divisor) : moderate_.rounded() / divisor;
  }

 private:
  void add_extreme(long double number) {
    extreme_.add(number);
    has_extremes_ = true;
  }

  CarefulSum<double> moderate_;
  bool has_extremes_ = false;
  CarefulSum<long double> extreme_;
};

/// How far numbers lie from their mean.
class Deviation {
 public:
  void add(ValueType type, std::span<const uint64_t> cells);
  /// Adds `count` numbers by their mean, which is `base + offset`, and their `squares`.
  void add(uint64_t count, long double base, long double offset, long double squares) {
    if (count == 0) return;
    if (count_ == 0) origin_ = base;
    count_ += count;
    const long double mean = base - origin_ + offset;
    sum_.add(mean * count);
    squares_.add(squares + mean * mean * count);
  }
  void add(const Deviation& other) {
    if (other.count_ != 0) add(other.count_, other.origin_, other.sum_.total() / other.count_, other.squares());
  }

  [[nodiscard]] uint64_t count() const { return count_; }
  /// The sum of the squared distances from the mean. There must be a number.
  [[nodiscard]] long double squares() const {
    return std::max(squares_.total() - sum_.total() * sum_.total() / count_, 0.0L);
  }

 private:
  uint64_t count_ = 0;
  long double origin_ = 0;  ///< One of the numbers. Measuring from it keeps the squares small.
  CarefulSum<long double> sum_;
  CarefulSum<long double> squares_;
};

/// Numbers, each times how long it held.
struct HeldArea {
  WideSum area;  ///< Of values times nanoseconds.
  Int128 duration = 0;
  Int128 text_duration = 0;  ///< For how long text held, if that was asked for.

  void hold(const Value& number, uint64_t nanoseconds) {
    area.add(number, nanoseconds);
    duration += nanoseconds;
  }
  void add(const HeldArea& other) {
    area.add(other.area);
    duration += other.duration;
    text_duration += other.text_duration;
  }
  [[nodiscard]] Int128 whole_duration() const { return duration + text_duration; }
};

/// How far meters went up.
struct Rise {
  CarefulSum<double> sum;
  bool has_numbers = false;
  bool has_floats = false;

  void add(const Rise& other) {
    sum.add(other.sum);
    has_numbers |= other.has_numbers;
    has_floats |= other.has_floats;
  }
};

}  // namespace weft
