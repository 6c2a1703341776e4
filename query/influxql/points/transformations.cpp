#include "query/influxql/points/transformations.hpp"

#include <cmath>
#include <deque>
#include <functional>
#include <numeric>
#include <utility>

#include "query/influxql/planning/evaluation.hpp"
#include "query/pipeline/aggregate.hpp"
#include "store/model/error.hpp"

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
  CarefulSum<long double> sum;  ///< So that a spike leaves no trace once it is out of the window.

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

/// The area under the straight lines between readings. A line is cut at each bucket's edge, so every bucket that it
/// crosses gets its own part.
class Integral final : public Points {
 public:
  Integral(std::unique_ptr<Points> input, Duration unit, const SelectPlan& plan, const Resources& resources)
      : input_(std::move(input)), unit_(static_cast<double>(unit)), plan_(plan), resources_(resources) {}

  void start(size_t group) override {
    input_->start(group);
    reached_.reset();
    ahead_.reset();
  }

  bool next(Point& point) override {
    while (ahead_ || read_ahead()) {
      if (bucket_.contains(ahead_->time)) {
        extend_to(*ahead_);
        ahead_.reset();
        continue;
      }
      const Time cut = plan_.descending ? bucket_.first : bucket_.last + 1;
      const auto [earlier, later] = plan_.descending ? std::pair(*ahead_, behind_) : std::pair(behind_, *ahead_);
      const double part = nanoseconds_between(earlier.time, cut) / nanoseconds_between(earlier.time, later.time);
      extend_to({cut, std::lerp(earlier.value, later.value, part)});
      const bool shown = close(point);
      open(plan_.descending ? cut - 1 : cut);
      if (shown) return true;
    }
    const bool shown = reached_ && close(point);
    reached_.reset();
    return shown;
  }

 private:
  struct Sample {
    Time time;
    double value;
  };

  bool read_ahead() {
    Point reading;
    do {
      if (!input_->next(reading)) return false;
    } while (!is_numeric(reading.value));
    ahead_ = {reading.time, reading.value.to_double()};
    if (!reached_) {
      reached_ = ahead_;
      of_floats_ = reading.value.type == ValueType::Float;
      open(reading.time);
    } else if (!bucket_.contains(reading.time)) {
      behind_ = *reached_;
      count_gap();
    }
    return true;
  }

  /// The buckets between two readings are rows made of nothing, as a fill's are.
  void count_gap() {
    const auto [first, last] = std::minmax(reached_->time, ahead_->time);
    const double crossed = plan_.interval->buckets.count_in({first, last}) - 2;
    const bool limited = plan_.rows.limit != 0 && !plan_.transforms;
    filled_ += limited ? std::min(crossed, static_cast<double>(plan_.rows.limit + plan_.rows.offset)) : crossed;
    if (filled_ <= static_cast<double>(resources_.limits.filled_buckets)) return;
    fail(Fault::TooLarge,
         "integral() would fill more than {} buckets between readings; widen GROUP BY time() or narrow the time range",
         resources_.limits.filled_buckets);
  }

  void open(Time time) {
    bucket_ = plan_.interval ? plan_.interval->buckets.of(time) : plan_.condition.times;
    area_ = 0;
    newest_ = reached_->time;
  }

  void extend_to(const Sample& sample) {
    const double units = std::abs(nanoseconds_between(reached_->time, sample.time)) / unit_;
    area_ += std::midpoint(reached_->value, sample.value) * units;
    newest_ = std::max(newest_, sample.time);
    reached_ = sample;
  }

  /// False for a bucket that is left out, as the readings end when it starts.
  bool close(Point& point) const {
    // Without an interval, InfluxDB dates the integral of floats 1970, and that of integers as any other aggregate.
    const Time label = !plan_.interval && (of_floats_ || bucket_.first == kMinTime) ? 0 : bucket_.first;
    point = {label, finite_or_null(area_)};
    return newest_ != label;
  }

  std::unique_ptr<Points> input_;
  double unit_;
  const SelectPlan& plan_;
  const Resources& resources_;
  std::optional<Sample> reached_;  ///< Where the area so far ends.
  std::optional<Sample> ahead_;    ///< The reading that the line from there leads to.
  Sample behind_{};                ///< The reading that it comes from, if it leaves a bucket.
  TimeRange bucket_;
  double area_ = 0;
  Time newest_ = 0;  ///< How far the lines in the bucket reach.
  bool of_floats_ = false;
  double filled_ = 0;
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
      return std::make_unique<Integral>(std::move(input), unit_or(kSecond), plan, resources);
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
