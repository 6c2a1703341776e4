#pragma once

#include <compare>

#include "store/model/filter.hpp"

namespace weft {

/// Whether values that stand in this `order` pass `comparison`. Those with no order pass only `NotEqual`.
constexpr bool holds(Comparison comparison, std::partial_ordering order) {
  switch (comparison) {
    case Comparison::Equal:
      return std::is_eq(order);
    case Comparison::NotEqual:
      return std::is_neq(order);
    case Comparison::Less:
      return std::is_lt(order);
    case Comparison::LessOrEqual:
      return std::is_lteq(order);
    case Comparison::Greater:
      return std::is_gt(order);
    case Comparison::GreaterOrEqual:
      return std::is_gteq(order);
  }
  return false;
}

/// A comparison of two numbers of one type. It has no branch that the values could mislead.
class NumberTest {
 public:
  explicit NumberTest(Comparison comparison)
      : less_(holds(comparison, std::partial_ordering::less)),
        equal_(holds(comparison, std::partial_ordering::equivalent)),
        greater_(holds(comparison, std::partial_ordering::greater)) {}

  /// 1 or 0.
  template <typename Number>
  uint64_t operator()(Number left, Number right) const {
    return (less_ & uint64_t{left < right}) | (equal_ & uint64_t{left == right}) | (greater_ & uint64_t{left > right});
  }

 private:
  uint64_t less_;
  uint64_t equal_;
  uint64_t greater_;
};

}  // namespace weft
