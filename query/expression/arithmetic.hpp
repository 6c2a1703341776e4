#pragma once

#include <cmath>
#include <limits>
#include <numbers>

#include "query/expression/operation.hpp"
#include "store/model/totals.hpp"

// What each arithmetic operation does, said once for single values and for blocks of them.

namespace weft::arithmetic {

/// Fits no 64 bits, so that the operation is done on floats instead.
constexpr Int128 kNoInteger = Int128{1} << 100U;

inline Int128 product(Int128 x, Int128 y) {
  Int128 result = 0;
  return __builtin_mul_overflow(x, y, &result) ? kNoInteger : result;
}

inline double round_to(double x, double decimals) {
  const double scale = std::pow(10.0, std::abs(std::trunc(decimals)));
  if (decimals < 0) return std::round(x / scale) * scale;
  return std::abs(x * scale) < 0x1p52 ? std::round(x * scale) / scale : x;
}

/// Gives `use(on_floats, on_integers)`. Both are functions of two numbers; `on_integers` is `nullptr` if the answer is
/// always a float. What is a call into the maths library anyway is a plain pointer, so that `use` is compiled once.
template <typename Use>
auto with_functions(Operation operation, Use use) {
  const auto library = [&](double (*function)(double, double)) { return use(function, nullptr); };
  const auto both = [&](auto function) { return use(function, function); };
  const auto no_float = [](double, double) { return std::numeric_limits<double>::quiet_NaN(); };
  const auto same = [](Int128 x, Int128) { return x; };
  const auto quotient_or_zero = [](double x, double y) { return y == 0 ? 0 : x / y; };
  const auto remainder = [](double x, double y) { return std::fmod(x, y); };
  switch (operation) {
    case Operation::Add:
      return both([](auto x, auto y) { return x + y; });
    case Operation::Subtract:
      return both([](auto x, auto y) { return x - y; });
    case Operation::Multiply:
      return use([](double x, double y) { return x * y; }, &product);
    case Operation::Divide:
      return use([](double x, double y) { return x / y; }, nullptr);
    case Operation::DivideOrZero:
      return use(quotient_or_zero, nullptr);
    case Operation::DivideWhole:
      return use(quotient_or_zero, [](Int128 x, Int128 y) { return y == 0 ? 0 : x / y; });
    case Operation::Remainder:
      return use(remainder, [](Int128 x, Int128 y) { return y == 0 ? kNoInteger : x % y; });
    case Operation::RemainderOrZero:
      return use(remainder, [](Int128 x, Int128 y) { return y == 0 ? 0 : x % y; });
    case Operation::BitOr:
      return use(no_float, [](Int128 x, Int128 y) { return x | y; });
    case Operation::BitXor:
      return use(no_float, [](Int128 x, Int128 y) { return x ^ y; });
    case Operation::BitAnd:
      return use(no_float, [](Int128 x, Int128 y) { return x & y; });
    case Operation::Least:
      return both([](auto x, auto y) { return y < x ? y : x; });
    case Operation::Greatest:
      return both([](auto x, auto y) { return y > x ? y : x; });
    case Operation::Negate:
      return both([](auto x, auto) { return -x; });
    case Operation::Abs:
      return use([](double x, double) { return std::abs(x); }, [](Int128 x, Int128) { return x < 0 ? -x : x; });
    case Operation::Sign:
      return both([](auto x, auto) { return static_cast<decltype(x)>((x > 0) - (x < 0)); });
    case Operation::Round:
      return use([](double x, double) { return std::round(x); }, same);
    case Operation::Floor:
      return use([](double x, double) { return std::floor(x); }, same);
    case Operation::Ceil:
      return use([](double x, double) { return std::ceil(x); }, same);
    case Operation::Sqrt:
      return use([](double x, double) { return std::sqrt(x); }, nullptr);
    case Operation::RoundTo:
      return use(&round_to, [](Int128 x, Int128 decimals) { return decimals < 0 ? kNoInteger : x; });
    case Operation::Pow:
      return library([](double x, double y) { return std::pow(x, y); });
    case Operation::Log:
      return library([](double x, double base) { return std::log(x) / std::log(base); });
    case Operation::Atan2:
      return library([](double y, double x) { return std::atan2(y, x); });
    case Operation::Exp:
      return library([](double x, double) { return std::exp(x); });
    case Operation::Ln:
      return library([](double x, double) { return std::log(x); });
    case Operation::Log2:
      return library([](double x, double) { return std::log2(x); });
    case Operation::Log10:
      return library([](double x, double) { return std::log10(x); });
    case Operation::Sin:
      return library([](double x, double) { return std::sin(x); });
    case Operation::Cos:
      return library([](double x, double) { return std::cos(x); });
    case Operation::Tan:
      return library([](double x, double) { return std::tan(x); });
    case Operation::Asin:
      return library([](double x, double) { return std::asin(x); });
    case Operation::Acos:
      return library([](double x, double) { return std::acos(x); });
    case Operation::Atan:
      return library([](double x, double) { return std::atan(x); });
    case Operation::Radians:
      return library([](double x, double) { return x * (std::numbers::pi / 180); });
    case Operation::Degrees:
      return library([](double x, double) { return x * (180 / std::numbers::pi); });
    default:
      return library(no_float);
  }
}

}  // namespace weft::arithmetic
