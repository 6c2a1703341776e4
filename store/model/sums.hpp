#pragma once

#include <algorithm>
#include <cstdint>
#include <span>

#include "store/model/totals.hpp"

// Sums that can be taken in parts and put together later, by a query or from stored summaries.

namespace weft {

/// Adds up with twice the digits of a `Float`, so that the order of adding hardly ever shows in a double.
template <typename Float>
class CarefulSum {
 public:
  void add(Float number) {
    const Float sum = sum_ + number;
    const Float added = sum - sum_;
    error_ += (sum_ - (sum - added)) + (number - added);
    sum_ = sum;
  }
  void add(const CarefulSum& other) {
    add(other.sum_);
    error_ += other.error_;
  }
  [[nodiscard]] long double total() const { return static_cast<long double>(sum_) + error_; }

 private:
  Float sum_ = 0;
  Float error_ = 0;
};

/// How far numbers lie from their mean.
class Deviation {
 public:
  void add(ValueType type, std::span<const uint64_t> cells) {
    if (type == ValueType::String) return;
    for (const uint64_t bits : cells) {
      const long double number = Value{type, bits, {}}.to_long_double();
      if (count_++ == 0) origin_ = number;
      sum_.add(number - origin_);
      squares_.add((number - origin_) * (number - origin_));
    }
  }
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
  CarefulSum<long double> area;  ///< Of values times nanoseconds.
  Int128 duration = 0;
  Int128 text_duration = 0;  ///< For how long text held, if that was asked for.

  void hold(long double value, uint64_t nanoseconds) {
    area.add(value * nanoseconds);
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
