#include "query/pipeline/aggregate.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <numbers>

#include "query/pipeline/picked_cell.hpp"
#include "store/model/error.hpp"

namespace weft {
namespace {

using Input = Aggregate::Input;
using WhenEmpty = Aggregate::WhenEmpty;

constexpr std::array<std::string_view, 15> kNames = {"count",    "min",      "max",      "sum",     "mean",
                                                     "first",    "last",     "stddev",   "median",  "twmean",
                                                     "integral", "increase", "duration", "changes", "circmean"};
constexpr double kRadiansPerDegree = std::numbers::pi / 180;

struct DeviationState {
  static constexpr SummaryParts kSummaryParts{.deviation = true};

  Deviation deviation;

  void add(const SeriesSummary& summary) { deviation.add(summary.deviation); }
  void add(const Cells& cells) { deviation.add(cells.type, cells.bits()); }
};

Value sample_deviation(DeviationState& state) {
  const uint64_t count = state.deviation.count();
  return count < 2 ? Value{} : finite_or_null(std::sqrt(state.deviation.squares() / (count - 1)));
}

struct Numbers {
  Buffer<double> numbers;

  void add(const Cells& cells) {
    if (cells.type == ValueType::String) return;
    // Adding zero makes -0.0 a plain zero, whose place among its equals cannot show.
    numbers.resize(numbers.size() + cells.size());
    std::ranges::transform(cells.bits(), numbers.end() - static_cast<ptrdiff_t>(cells.size()),
                           [&](uint64_t bits) { return Value{cells.type, bits, {}}.to_double() + 0.0; });
  }
  [[nodiscard]] size_t heap_bytes() const { return numbers.capacity() * sizeof(double); }

  Value percentile(double percent) {
    if (numbers.empty()) return {};
    const double rank = percent * static_cast<double>(numbers.size() - 1) / 100;
    const auto below = numbers.begin() + static_cast<ptrdiff_t>(rank);
    std::nth_element(numbers.begin(), below, numbers.end());
    const double part = rank - std::floor(rank);
    return Value::of_float(part == 0 ? *below : std::lerp(*below, *std::min_element(below + 1, numbers.end()), part));
  }
};

/// The sum of unit vectors.
struct Directions {
  /// A mean vector shorter than this is what rounding leaves of angles that cancel out.
  static constexpr double kNoLength = 1e-12;

  uint64_t count = 0;
  CarefulSum<double> east;
  CarefulSum<double> north;

  void add(const Cells& cells) {
    if (cells.type == ValueType::String) return;
    count += cells.size();
    for (const uint64_t bits : cells.bits()) {
      const double degrees = Value{cells.type, bits, {}}.to_double();
      const double angle = (std::abs(degrees) <= 360 ? degrees : std::fmod(degrees, 360)) * kRadiansPerDegree;
      east.add(std::sin(angle));
      north.add(std::cos(angle));
    }
  }

  [[nodiscard]] Value mean() const {
    const auto x = static_cast<double>(north.total());
    const auto y = static_cast<double>(east.total());
    if (std::hypot(x, y) <= kNoLength * static_cast<double>(count)) return {};
    return as_bearing(std::atan2(y, x) / kRadiansPerDegree);
  }
};

template <typename Finish>
Aggregate of_totals(Finish finish, WhenEmpty when_empty = WhenEmpty::AnyFill) {
  return Aggregate::of<TotalsState>([finish](TotalsState& state) { return std::invoke(finish, state.totals); },
                                    Input::Totals, when_empty);
}

template <typename Picked>
Aggregate of_picked() {
  return Aggregate::of<Picked>([](Picked& cell) { return cell.value(); }, Picked::kInput);
}

Value count_of(const Totals& totals) {
  return totals.count == 0 ? Value{} : Value::of_int(static_cast<int64_t>(totals.count));
}

Value weighted_mean(HeldArea& held) {
  return held.duration == 0 ? Value{} : finite_or_null(held.area.total() / static_cast<long double>(held.duration));
}

Value integral(HeldArea& held) { return held.duration == 0 ? Value{} : finite_or_null(held.area.total() / kSecond); }

Aggregate of_duration() {
  const auto seconds = [](HeldArea& held) {
    return held.whole_duration() == 0 ? Value{}
                                      : finite_or_null(static_cast<long double>(held.whole_duration()) / kSecond);
  };
  Aggregate aggregate = Aggregate::of<HeldArea>(seconds, Input::Holds, WhenEmpty::ZeroSeconds);
  aggregate.holds_text = true;
  return aggregate;
}

Aggregate of_directions() {
  Aggregate aggregate = Aggregate::of<Directions>([](Directions& state) { return state.mean(); });
  aggregate.is_angle = true;
  return aggregate;
}

Value changes(ChangeCount& count) {
  return count.has_readings ? Value::of_int(static_cast<int64_t>(count.changes)) : Value{};
}

/// Of integers it is exact, if it fits 64 bits.
Value increase(Rise& rise) {
  if (!rise.has_numbers) return {};
  const long double total = std::max(rise.sum.total(), 0.0L);
  if (rise.has_floats || !(total < 0x1p64L)) return finite_or_null(total);
  return total < 0x1p63L ? Value::of_int(static_cast<int64_t>(total)) : Value::of_uint(static_cast<uint64_t>(total));
}

std::optional<double> percent_in(std::string_view name) {
  if (name == "median") return 50;
  if (!name.starts_with('p')) return std::nullopt;
  double percent = 0;
  const auto [end, error] = std::from_chars(name.begin() + 1, name.end(), percent, std::chars_format::fixed);
  if (error != std::errc() || end != name.end() || !(percent > 0 && percent < 100)) return std::nullopt;
  return percent;
}

}  // namespace

Value as_bearing(double degrees) {
  constexpr double kScale = 1e10;
  const double rounded = std::round((degrees - 360 * std::floor(degrees / 360)) * kScale) / kScale;
  return Value::of_float(rounded < 360 ? rounded + 0.0 : 0);
}

Aggregate aggregate_named(std::string_view name) {
  if (name == "count") return of_totals(count_of, WhenEmpty::Zero);
  if (name == "min") return of_totals(&Totals::min);
  if (name == "max") return of_totals(&Totals::max);
  if (name == "sum") return of_totals(&Totals::sum, WhenEmpty::NoNeighbours);
  if (name == "mean") return of_totals(&Totals::mean);
  if (name == "increase") return Aggregate::of<Rise>(increase, Input::Steps, WhenEmpty::NoNeighbours);
  if (name == "first") return of_picked<PickedCell<EdgeRequest::End::Oldest>>();
  if (name == "last") return of_picked<PickedCell<EdgeRequest::End::Newest>>();
  if (name == "stddev") return Aggregate::of<DeviationState>(sample_deviation);
  if (name == "twmean") return Aggregate::of<HeldArea>(weighted_mean, Input::Holds, WhenEmpty::NoNeighbours);
  if (name == "integral") return Aggregate::of<HeldArea>(integral, Input::Holds, WhenEmpty::NoNeighbours);
  if (name == "duration") return of_duration();
  if (name == "changes") return Aggregate::of<ChangeCount>(changes, Input::Changes, WhenEmpty::Zero);
  if (name == "circmean") return of_directions();
  if (const auto percent = percent_in(name)) {
    return Aggregate::of<Numbers>([percent](Numbers& state) { return state.percentile(*percent); });
  }
  fail(Fault::Invalid,
       "agg={} is not count, min, max, sum, mean, first, last, stddev, median, a percentile such as p99.9, twmean, "
       "integral, duration, increase, changes or circmean{}",
       in_quotes(name), suggestion(name, kNames));
}

}  // namespace weft
