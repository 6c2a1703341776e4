#include <bit>
#include <cmath>
#include <limits>
#include <type_traits>

#include "query/expression/arithmetic.hpp"
#include "query/expression/block.hpp"
#include "store/model/comparison.hpp"
#include "store/model/vectorized.hpp"

// The loops for floats, signed integers and bools have no branches. Anything else goes row by row.

namespace weft {
namespace {

constexpr Block::Types kFloat = Block::set_of(ValueType::Float);
constexpr Block::Types kInt = Block::set_of(ValueType::Int);
constexpr Block::Types kBool = Block::set_of(ValueType::Bool);
constexpr Block::Types kText = Block::set_of(ValueType::String);

/// Conditions are 1 or 0, and joined by `&` and `|`.
using Flag = uint8_t;

Flag exists(ValueType type) { return type != ValueType::Null; }
Flag is_whole(ValueType type) { return Flag{type == ValueType::Int} | Flag{type == ValueType::Bool}; }
ValueType type_if(Flag flag, ValueType type) { return static_cast<ValueType>(flag * static_cast<uint8_t>(type)); }
uint64_t bits_if(Flag flag, uint64_t when_set, uint64_t when_clear) {
  return when_clear ^ ((when_set ^ when_clear) & -uint64_t{flag});
}
double float_in(uint64_t bits) { return std::bit_cast<double>(bits); }

/// Up to here, floats hold every integer.
constexpr double kExactBelow = 0x1p53;

double number_in(ValueType type, uint64_t bits) {
  return float_in(
      bits_if(is_whole(type), std::bit_cast<uint64_t>(static_cast<double>(std::bit_cast<int64_t>(bits))), bits));
}

/// Makes the bits of each integer those of the nearest float, and leaves its type.
WEFT_VECTORIZED void read_as_floats(Block& block) {
  for (size_t row = 0, rows = block.size; row < rows; ++row) {
    block.bits[row] = std::bit_cast<uint64_t>(number_in(block.types[row], block.bits[row]));
  }
}

void read_as_floats(Block& left, Block& right) {
  if (!left.holds_only(kFloat)) read_as_floats(left);
  if (!right.holds_only(kFloat) && &right != &left) read_as_floats(right);
}

WEFT_VECTORIZED bool floats_are_exact(const Block& block) {
  Flag rounds = 0;
  for (size_t row = 0, rows = block.holds_only(kFloat) ? 0 : block.size; row < rows; ++row) {
    const auto number = static_cast<double>(std::bit_cast<int64_t>(block.bits[row]));
    rounds |= is_whole(block.types[row]) & Flag{std::abs(number) >= kExactBelow};
  }
  return rounds == 0;
}

template <typename Function>
WEFT_VECTORIZED void on_floats(const Block& left, const Block& right, Block& __restrict result, Function function) {
  for (size_t row = 0, rows = left.size; row < rows; ++row) {
    const double number = function(float_in(left.bits[row]), float_in(right.bits[row]));
    const Flag finite = std::abs(number) <= std::numeric_limits<double>::max();
    result.bits[row] = std::bit_cast<uint64_t>(number);
    result.types[row] = type_if(exists(left.types[row]) & exists(right.types[row]) & finite, ValueType::Float);
  }
  result.held = kFloat;
}

/// Two integers give an integer, though it is worked out in floats. False if a number is too large for that to be
/// exact, or a row has no answer.
template <typename Function>
WEFT_VECTORIZED bool on_numbers(const Block& left, const Block& right, Block& __restrict result, Function function) {
  Flag fails = 0;
  for (size_t row = 0, rows = left.size; row < rows; ++row) {
    const double x = number_in(left.types[row], left.bits[row]);
    const double y = number_in(right.types[row], right.bits[row]);
    const double number = function(x, y);
    const Flag known = exists(left.types[row]) & exists(right.types[row]);
    const Flag whole = is_whole(left.types[row]) & is_whole(right.types[row]);
    const bool exact = std::abs(number) + std::abs(x) + std::abs(y) < kExactBelow;
    const auto integer = static_cast<int64_t>(exact ? number : 0);
    result.bits[row] = bits_if(whole, integer, std::bit_cast<uint64_t>(number));
    result.types[row] = whole != 0 ? ValueType::Int : type_if(known, ValueType::Float);
    fails |= known & Flag{!exact};
  }
  result.held = ((left.held | right.held) & kFloat) | (left.holds_only(kFloat) || right.holds_only(kFloat) ? 0 : kInt);
  return fails == 0;
}

/// As `std::fmod`, which takes a step for each bit of the quotient. Infinite if the quotient is too large.
[[gnu::always_inline]] inline double quick_remainder(double x, double y) {
  const double quotient = std::trunc(std::abs(x / y));
  const double rest = std::fma(-quotient, std::abs(y), std::abs(x));
  const double exact = std::copysign(rest < 0 ? rest + std::abs(y) : rest, x);  // The quotient may have rounded up.
  return quotient < kExactBelow / 2 ? exact : std::numeric_limits<double>::infinity();
}

/// False, with the operands unchanged, if they have to be taken row by row.
bool calculate(Operation operation, Block& left, Block& right, Block& result) {
  if (operation == Operation::Remainder || operation == Operation::RemainderOrZero) {
    return on_numbers(left, right, result,
                      [](double x, double y) __attribute__((always_inline)) { return quick_remainder(x, y); });
  }
  return arithmetic::with_functions(operation, [&](auto float_function, auto integer_function) {
    if constexpr (!std::is_null_pointer_v<decltype(integer_function)>) {
      if (!left.holds_only(kFloat) && !right.holds_only(kFloat)) {
        const bool floats_agree = operation != Operation::DivideWhole && operation != Operation::RoundTo;
        return floats_agree && on_numbers(left, right, result, float_function);
      }
    }
    read_as_floats(left, right);
    on_floats(left, right, result, float_function);
    return true;
  });
}

/// `test` gives 1 or 0 for two rows' bits. Where an operand is null, so is the result, or with `null_is_false` false.
template <typename Test>
WEFT_VECTORIZED void test_rows(const Block& left, const Block& right, Block& __restrict result, Flag null_is_false,
                               Test test) {
  for (size_t row = 0, rows = left.size; row < rows; ++row) {
    const Flag known = exists(left.types[row]) & exists(right.types[row]);
    result.bits[row] = test(left.bits[row], right.bits[row]) & known;
    result.types[row] = type_if(known | null_is_false, ValueType::Bool);
  }
  result.held = kBool;
}

bool compare(Operation operation, Dialect dialect, Block& left, Block& right, Block& result) {
  const auto compare_as = [&]<typename Number>(Number) {
    test_rows(left, right, result, dialect == Dialect::InfluxQl,
              [test = NumberTest(comparison_of(operation))](uint64_t x, uint64_t y) {
                return test(std::bit_cast<Number>(x), std::bit_cast<Number>(y));
              });
    return true;
  };
  if (((left.held | right.held) & kFloat) == 0) return compare_as(int64_t{});
  if (!floats_are_exact(left) || !floats_are_exact(right)) return false;
  read_as_floats(left, right);
  return compare_as(double{});
}

/// Leaves only bools, and nulls if the dialect has them.
WEFT_VECTORIZED void read_as_truths(Block& block, Dialect dialect) {
  const Flag strict = dialect == Dialect::InfluxQl;
  for (size_t row = 0, rows = block.size; row < rows; ++row) {
    const ValueType type = block.types[row];
    const Flag counts = strict != 0 ? type == ValueType::Bool : exists(type) & Flag{type != ValueType::String};
    const uint64_t magnitude = bits_if(type == ValueType::Float, block.bits[row] << 1U, block.bits[row]);
    block.bits[row] = counts & Flag{magnitude != 0};
    block.types[row] = type_if(counts | strict, ValueType::Bool);
  }
  block.held = kBool;
}

void join(Operation operation, Dialect dialect, Block& left, Block& right, Block& result) {
  read_as_truths(left, dialect);
  read_as_truths(right, dialect);
  const uint64_t either = operation == Operation::Or ? 1 : 0;
  const uint64_t flips = operation == Operation::Not ? 1 : 0;
  test_rows(left, right, result, 0, [=](uint64_t x, uint64_t y) { return ((x & y) | ((x | y) & either)) ^ flips; });
}

/// Each row of `first` for which `picks_first(row)` gives 1, and of `second` for the rest.
template <typename Picks>
WEFT_VECTORIZED void pick(const Block& first, const Block& second, Block& __restrict result, Picks picks_first) {
  result.size = first.size;
  result.held = first.held | second.held;
  for (size_t row = 0, rows = first.size; row < rows; ++row) {
    const ValueType first_type = first.types[row];
    const ValueType second_type = second.types[row];
    result.bits[row] = bits_if(picks_first(row), first.bits[row], second.bits[row]);
    result.types[row] = picks_first(row) != 0 ? first_type : second_type;
  }
  for (size_t row = 0; (result.held & kText) != 0 && row < first.size; ++row) {
    result.set(row, (picks_first(row) != 0 ? first : second).at(row));
  }
}

}  // namespace

void apply(Operation operation, Dialect dialect, Block& left, Block& right, Block& result) {
  result.size = left.size;
  if (operation == Operation::And || operation == Operation::Or || operation == Operation::Not) {
    return join(operation, dialect, left, right, result);
  }
  if (operation == Operation::Coalesce) {
    return pick(left, right, result, [&](size_t row) { return exists(left.types[row]); });
  }
  const Block::Types numbers = kFloat | kInt | (dialect == Dialect::Weft ? kBool : 0);
  if (left.holds_only(numbers) && right.holds_only(numbers)) {
    if (is_arithmetic(operation) && calculate(operation, left, right, result)) return;
    if (is_comparison(operation) && compare(operation, dialect, left, right, result)) return;
  }
  result.held = 0;
  for (size_t row = 0; row < left.size; ++row) result.set(row, apply(operation, dialect, left.at(row), right.at(row)));
}

void choose(Dialect dialect, Block& condition, const Block& when_true, const Block& when_false, Block& result) {
  read_as_truths(condition, dialect);
  pick(when_true, when_false, result, [&](size_t row) { return static_cast<Flag>(condition.bits[row]); });
  for (size_t row = 0, rows = result.size; row < rows; ++row) {
    result.types[row] = type_if(exists(condition.types[row]), result.types[row]);
  }
}

}  // namespace weft
