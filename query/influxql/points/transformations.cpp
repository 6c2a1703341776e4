#include "query/influxql/points/transformations.hpp"

#include <cmath>
#include <deque>
#include <functional>
#include <utility>

#include "query/influxql/planning/evaluation.hpp"
#include "query/pipeline/aggregate.hpp"

namespace weft::influxql {
namespace {

/// `later - earlier`, which may not fit a Duration.
double nanoseconds_between(Time earlier, Time later) { return static_cast<double>(Int128{later} - earlier); }

/// Makes at most one point of each that it is given, from a `State` with `bool add(Point&)`.
template <typename State>
class Running final : public Points {
 public:
  Running(std::unique_ptr<Points> input, std::function<State()> make, bool takes_any_type = false)
      : input_(std::move(input)), make_(std::move(make)), takes_any_type_(takes_any_type) {}

  void start(size_t group) override {
    input_->start(group);
    state_.emplace(make_());
  }

  bool next(Point& point) override {
    while (input_->next(point)) {
      const bool usable = takes_any_type_ ? !point.value.is_null() : is_numeric(point.value);
      if (usable && state_->add(point)) return true;
    }
    return false;
  }

 private:
  std::unique_ptr<Points> input_;
  std::function<State()> make_;
  bool takes_any_type_;
  std::optional<State> state_;
};

/// A difference, or with a unit a derivative. Of several points at one time, only the first counts.
struct Change {
  std::optional<Duration> unit;
  bool drops_falls;
  std::optional<Point> previous;

  bool add(Point& point) {
    if (previous && previous->time == point.time) return false;
    const std::optional<Point> before = std::exchange(previous, point);
    if (!before || (drops_falls && std::is_lt(compare(point.value, before->value)))) return false;
    point.value = apply(Operator::Subtract, point.value, before->value);
    if (unit && !point.value.is_null()) {
      const double units = std::abs(nanoseconds_between(before->time, point.time)) / static_cast<double>(*unit);
      point.value = finite_or_null(point.value.to_double() / units);
    }
    return true;
  }
};

struct Elapsed {
  Duration unit;
  std::optional<Time> previous;

  bool add(Point& point) {
    const std::optional<Time> before = std::exchange(previous, point.time);
    if (!before) return false;
    const Int128 units = (Int128{point.time} - *before) / unit;
    point.value = units == static_cast<int64_t>(units) ? Value::of_int(static_cast<int64_t>(units)) : Value{};
    return true;
  }
};

struct CumulativeSum {
  Value sum = Value::of_int(0);

  bool add(Point& point) {
    point.value = sum = apply(Operator::Add, sum, point.value);
    return true;
  }
};

struct MovingAverage {
  uint64_t size;
  Reservation memory;
  std::deque<double> window;
  CarefulSum sum;  ///< So that a spike leaves no trace once it is out of the window.

  bool add(Point& point) {
    if (window.size() == size) {
      sum.add(-window.front());
      window.pop_front();
    } else {
      memory.resize((window.size() + 1) * sizeof(double), "give moving_average() a smaller count");
    }
    sum.add(window.emplace_back(point.value.to_double()));
    point.value = finite_or_null(sum.total() / size);
    return window.size() == size;
  }
};

/// The area under the straight lines between readings. A line that leaves a bucket is cut there, and all the rest of
/// it counts for the bucket in which it ends.
class Integral final : public Points {
 public:
  Integral(std::unique_ptr<Points> input, Duration unit, const SelectPlan& plan)
      : input_(std::move(input)), unit_(static_cast<double>(unit)), plan_(plan) {}

  void start(size_t group) override {
    input_->start(group);
    previous_.reset();
  }

  bool next(Point& point) override {
    for (Point reading; input_->next(reading);) {
      if (is_numeric(reading.value) && add(reading, point)) return true;
    }
    if (!previous_) return false;
    point = {label(), finite_or_null(area_)};
    previous_.reset();
    return has_extent();
  }

 private:
  struct Sample {
    Time time;
    double value;
  };

  /// Returns whether the reading closed a bucket, which is then in `closed`.
  bool add(const Point& reading, Point& closed) {
    const Sample sample{reading.time, reading.value.to_double()};
    const std::optional<Sample> before = std::exchange(previous_, sample);
    if (!before) {
      newest_ = sample.time;
      of_floats_ = reading.value.type == ValueType::Float;
      open(sample.time, 0);
      return false;
    }
    if (bucket_.contains(sample.time)) {
      area_ += area_between(*before, sample);
      newest_ = std::max(newest_, sample.time);
      return false;
    }
    const Time cut = (plan_.descending ? plan_.interval->buckets.of(sample.time) : bucket_).last + 1;
    const double slope = (sample.value - before->value) / nanoseconds_between(before->time, sample.time);
    const Sample at_cut{cut, slope * nanoseconds_between(before->time, cut) + before->value};
    closed = {label(), finite_or_null(area_ + area_between(*before, at_cut))};
    const bool shown = !plan_.descending || has_extent();
    newest_ = std::max(newest_, sample.time);
    open(sample.time, area_between(at_cut, sample));
    return shown;
  }

  void open(Time time, double area) {
    bucket_ = plan_.interval ? plan_.interval->buckets.of(time) : plan_.condition.times;
    area_ = area;
  }

  /// The last bucket is left out if the readings end as it starts.
  [[nodiscard]] bool has_extent() const { return newest_ != label(); }

  /// Without an interval, InfluxDB dates the integral of floats 1970, and that of integers as any other aggregate.
  [[nodiscard]] Time label() const {
    return !plan_.interval && (of_floats_ || bucket_.first == kMinTime) ? 0 : bucket_.first;
  }

  [[nodiscard]] double area_between(const Sample& one, const Sample& other) const {
    return 0.5 * (one.value + other.value) * (std::abs(nanoseconds_between(one.time, other.time)) / unit_);
  }

  std::unique_ptr<Points> input_;
  double unit_;
  const SelectPlan& plan_;
  std::optional<Sample> previous_;
  TimeRange bucket_;
  double area_ = 0;
  Time newest_ = 0;
  bool of_floats_ = false;
};

template <typename State>
std::unique_ptr<Points> running(std::unique_ptr<Points> input, State initial) {
  return std::make_unique<Running<State>>(
      std::move(input), [initial] { return initial; }, std::is_same_v<State, Elapsed>);
}

}  // namespace

std::unique_ptr<Points> transformed(std::unique_ptr<Points> input, const Step& step, const SelectPlan& plan,
                                    const Resources& resources) {
  const auto unit_or = [&](Duration usual) { return step.argument.is_null() ? usual : step.argument.as_int(); };
  switch (step.function) {
    case Function::Integral:
      return std::make_unique<Integral>(std::move(input), unit_or(kSecond), plan);
    case Function::Derivative:
    case Function::NonNegativeDerivative:
      return running(std::move(input), Change{unit_or(plan.interval ? plan.interval->width : kSecond),
                                              step.function == Function::NonNegativeDerivative});
    case Function::Difference:
    case Function::NonNegativeDifference:
      return running(std::move(input), Change{std::nullopt, step.function == Function::NonNegativeDifference});
    case Function::Elapsed:
      return running(std::move(input), Elapsed{unit_or(1)});
    case Function::MovingAverage:
      return std::make_unique<Running<MovingAverage>>(std::move(input), [size = step.argument.bits, &resources] {
        return MovingAverage{size, Reservation(*resources.memory)};
      });
    default:
      return running(std::move(input), CumulativeSum{});
  }
}

}  // namespace weft::influxql
