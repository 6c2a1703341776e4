#include "store/model/totals.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "store/model/sums.hpp"
#include "store/model/vectorized.hpp"

namespace weft {
namespace {

constexpr size_t kLanes = 8;

inline void add_exactly(double& sum, double& error, double addend) {
  error += sum_error(sum, addend);
  sum += addend;
}

/// Maps a double's bits to an integer that sorts as the double does, and back.
inline int64_t sortable(int64_t bits) { return bits ^ static_cast<int64_t>(static_cast<uint64_t>(bits >> 63) >> 1U); }

/// The least and greatest of some floats.
class FloatBounds {
 public:
  void add(uint64_t bits) {
    least_ = std::min(least_, sortable(static_cast<int64_t>(bits)));
    greatest_ = std::max(greatest_, sortable(static_cast<int64_t>(bits)));
  }
  void write_to(Totals& totals) const {
    totals.min = {ValueType::Float, static_cast<uint64_t>(sortable(least_)), {}};
    totals.max = {ValueType::Float, static_cast<uint64_t>(sortable(greatest_)), {}};
  }

 private:
  int64_t least_ = std::numeric_limits<int64_t>::max();
  int64_t greatest_ = std::numeric_limits<int64_t>::min();
};

void total_floats_in_turn(std::span<const uint64_t> bits, Totals& totals) {
  FloatBounds bounds;
  double sum = 0;
  double error = 0;
  for (const uint64_t cell : bits) {
    bounds.add(cell);
    const auto number = std::bit_cast<double>(cell);
    if (std::fabs(number) < Totals::kHugeFloat) [[likely]] {
      add_exactly(sum, error, number);
    } else {
      totals.huge_sum += number / Totals::kHugeUnit;
    }
  }
  bounds.write_to(totals);
  totals.float_sum = sum;
  totals.float_error = error;
}

WEFT_VECTORIZED void total_floats_in_lanes(std::span<const uint64_t> bits, Totals& totals) {
  FloatBounds bounds;
  for (const uint64_t cell : bits) bounds.add(cell);
  bounds.write_to(totals);
  if (totals.has_huge_floats()) return total_floats_in_turn(bits, totals);

  using Lanes = double __attribute__((vector_size(kLanes * sizeof(double))));
  Lanes sums{};
  Lanes errors{};
  size_t done = 0;
  for (; done + kLanes <= bits.size(); done += kLanes) {
    Lanes addends;
    __builtin_memcpy(&addends, &bits[done], sizeof addends);
    const Lanes rounded = sums + addends;
    const Lanes parts = rounded - sums;
    errors += (sums - (rounded - parts)) + (addends - parts);
    sums = rounded;
  }
  double sum = 0;
  double error = 0;
  for (size_t lane = 0; lane < kLanes; ++lane) {
    add_exactly(sum, error, sums[lane]);
    error += errors[lane];
  }
  for (; done < bits.size(); ++done) add_exactly(sum, error, std::bit_cast<double>(bits[done]));
  totals.float_sum = sum;
  totals.float_error = error;
}

/// Signed cells are moved into the unsigned range by flipping `sign`. Halves are summed apart, so no sum wraps.
WEFT_VECTORIZED void total_integers(std::span<const uint64_t> bits, uint64_t sign, Totals& totals) {
  uint64_t least = std::numeric_limits<uint64_t>::max();
  uint64_t greatest = 0;
  uint64_t lows = 0;
  uint64_t highs = 0;
  for (const uint64_t cell : bits) {
    const uint64_t moved = cell ^ sign;
    least = std::min(least, moved);
    greatest = std::max(greatest, moved);
    lows += moved & 0xFFFFFFFFU;
    highs += moved >> 32U;
  }
  const ValueType type = sign == 0 ? ValueType::Uint : ValueType::Int;
  totals.min = {type, least ^ sign, {}};
  totals.max = {type, greatest ^ sign, {}};
  totals.integer_sum = (Int128{highs} << 32) + lows - Int128{sign} * bits.size();
}

/// A total order, so that the winner among equal numbers does not depend on which came first.
bool precedes(const Value& left, const Value& right) {
  if (left.type == ValueType::Float && right.type == ValueType::Float) {
    return sortable(left.as_int()) < sortable(right.as_int());
  }
  const auto order = compare(left, right);
  return std::is_eq(order) ? left.type < right.type : std::is_lt(order);
}

long double precise_sum(const Totals& totals) {
  const long double huge_sum = static_cast<long double>(totals.huge_sum) * Totals::kHugeUnit;
  return huge_sum + static_cast<long double>(totals.integer_sum) + totals.float_sum + totals.float_error;
}

bool has_only_plain_floats(const Totals& totals) { return totals.floats == totals.numbers && totals.huge_sum == 0; }

}  // namespace

void Totals::add(ValueType type, std::span<const uint64_t> bits) {
  if (count != 0) {
    Totals part;
    part.add(type, bits);
    return add(part);
  }
  count = bits.size();
  if (type == ValueType::String || bits.empty()) return;
  numbers = bits.size();
  if (type != ValueType::Float) return total_integers(bits, type == ValueType::Uint ? 0 : uint64_t{1} << 63U, *this);
  floats = bits.size();
  if (bits.size() < 4 * kLanes) return total_floats_in_turn(bits, *this);
  total_floats_in_lanes(bits, *this);
}

void Totals::add(const Totals& other) {
  count += other.count;
  if (other.numbers == 0) return;
  if (numbers == 0 || precedes(other.min, min)) min = other.min;
  if (numbers == 0 || precedes(max, other.max)) max = other.max;
  numbers += other.numbers;
  floats += other.floats;
  integer_sum += other.integer_sum;
  add_exactly(float_sum, float_error, other.float_sum);
  float_error += other.float_error;
  huge_sum += other.huge_sum;
}

bool Totals::has_huge_floats() const { return std::max(-min.to_double(), max.to_double()) >= kHugeFloat; }

Value Totals::sum() const {
  if (numbers == 0) return {};
  if (floats == 0 && integer_sum >= std::numeric_limits<int64_t>::min()) {
    if (integer_sum <= std::numeric_limits<int64_t>::max()) return Value::of_int(static_cast<int64_t>(integer_sum));
    if (integer_sum <= std::numeric_limits<uint64_t>::max()) return Value::of_uint(static_cast<uint64_t>(integer_sum));
  }
  return finite_or_null(has_only_plain_floats(*this) ? float_sum + float_error : precise_sum(*this));
}

Value Totals::mean() const {
  if (numbers == 0) return {};
  const double mean = has_only_plain_floats(*this) ? (float_sum + float_error) / static_cast<double>(numbers)
                                                   : static_cast<double>(precise_sum(*this) / numbers);
  // Rounding must not take it past the numbers themselves: three times 0.1 have the mean 0.1.
  return Value::of_float(std::clamp(mean, min.to_double(), max.to_double()));
}

}  // namespace weft
