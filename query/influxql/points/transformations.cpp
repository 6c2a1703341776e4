#include <cmath>
#include <deque>
#include <numeric>
#include <utility>

#include "query/influxql/planning/formulas.hpp"
#include "query/influxql/points/points.hpp"
#include "store/model/sums.hpp"

namespace weft::influxql {
namespace {

struct Point {
  Time time;
  Value value;
};

/// `later - earlier`, which may not fit a Duration.
double nanoseconds_between(Time earlier, Time later) { return static_cast<double>(Int128{later} - earlier); }

/// A difference, or with a unit a derivative. Of several points at one time, only the first counts.
struct Change {
  std::optional<Duration> unit;
  bool drops_falls;
  std::optional<Point> previous;

  bool add(Point& point) {
    if (previous && previous->time == point.time) return false;
    const std::optional<Point> before = std::exchange(previous, point);
    if (!before || (drops_falls && std::is_lt(compare(point.value, before->value)))) return false;
    point.value = apply(Operation::Subtract, point.value, before->value);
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
    point.value = sum = apply(Operation::Add, sum, point.value);
    return true;
  }
};

struct MovingAverage {
  uint64_t size;
  std::shared_ptr<Reservation> memory;
  std::deque<double> window;
  WideSum sum;  ///< So that a spike leaves no trace once it is out of the window.

  bool add(Point& point) {
    if (window.size() == size) {
      sum.add(-window.front());
      window.pop_front();
    } else {
      memory->resize((window.size() + 1) * sizeof(double), "give moving_average() a smaller count");
    }
    sum.add(window.emplace_back(point.value.to_double()));
    point.value = finite_or_null(sum.divided_by(static_cast<double>(size)));
    return window.size() == size;
  }
};

/// Makes at most one point of each that it is given, from a `State` with `bool add(Point&)`.
template <typename State>
class Running final : public PointStream {
 public:
  Running(std::unique_ptr<PointStream> input, State initial) : input_(std::move(input)), initial_(std::move(initial)) {}

  void start(size_t group) override {
    input_->start(group);
    state_ = initial_;
  }

  bool next(Points& points) override {
    while (input_->next(points)) {
      size_t kept = 0;
      for (size_t row = 0; row < points.size(); ++row) {
        Point point{points.times[row], points.values.value(row)};
        if (!(std::is_same_v<State, Elapsed> ? !point.value.is_null() : is_numeric(point.value)) || !state_.add(point))
          continue;
        points.times[kept] = point.time;
        points.values.types[kept] = point.value.type;
        points.values.bits[kept++] = point.value.bits;
      }
      points.resize(kept);
      if (kept != 0) return true;
    }
    return false;
  }

 private:
  std::unique_ptr<PointStream> input_;
  State initial_;
  State state_ = initial_;
};

/// The area under the straight lines between readings. A line is cut at each bucket's edge, so every bucket that it
/// crosses gets its own part.
class Integral final : public PointStream {
 public:
  Integral(std::unique_ptr<PointStream> input, Duration unit, const StepContext& context)
      : input_(std::move(input)), unit_(static_cast<double>(unit)), context_(context) {}

  void start(size_t group) override {
    input_.start(group);
    reached_.reset();
    ahead_.reset();
  }

  bool next(Points& points) override {
    context_.resources.throw_if_stopped();
    points.resize(0);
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
      close(points);
      open(plan_.descending ? cut - 1 : cut);
      if (context_.is_full(points.size(), 0)) return true;
    }
    if (reached_) close(points);
    reached_.reset();
    return points.size() != 0;
  }

 private:
  struct Sample {
    Time time;
    double value;
  };

  bool read_ahead() {
    while (input_.has_point() && !is_numeric(input_.value())) input_.advance();
    if (!input_.has_point()) return false;
    const Point reading{input_.time(), input_.value()};
    input_.advance();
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
    filled_ += context_.buckets_made({first, last}, 2);
    if (filled_ <= static_cast<double>(context_.resources.limits.filled_buckets)) return;
    fail(Fault::TooLarge,
         "integral() would fill more than {} buckets between readings; widen GROUP BY time() or narrow the time range",
         context_.resources.limits.filled_buckets);
  }

  void open(Time time) {
    bucket_ = plan_.interval ? plan_.interval->buckets.of(time) : TimeRange{};
    area_ = 0;
    newest_ = reached_->time;
  }

  void extend_to(const Sample& sample) {
    const double units = std::abs(nanoseconds_between(reached_->time, sample.time)) / unit_;
    area_ += std::midpoint(reached_->value, sample.value) * units;
    newest_ = std::max(newest_, sample.time);
    reached_ = sample;
  }

  /// A bucket is left out if the readings end when it starts.
  void close(Points& points) const {
    // Without an interval, InfluxDB dates the integral of floats 1970, and that of integers as any other aggregate.
    const Time start = context_.times.first;
    const Time label = plan_.interval ? bucket_.first : of_floats_ || start == kMinTime ? 0 : start;
    if (newest_ != label) points.add(label, finite_or_null(area_));
  }

  PointCursor input_;
  double unit_;
  StepContext context_;
  const SelectPlan& plan_ = context_.plan;
  std::optional<Sample> reached_;  ///< Where the area so far ends.
  std::optional<Sample> ahead_;    ///< The reading that the line from there leads to.
  Sample behind_{};                ///< The reading that it comes from, if it leaves a bucket.
  TimeRange bucket_;
  double area_ = 0;
  Time newest_ = 0;  ///< How far the lines in the bucket reach.
  bool of_floats_ = false;
  double filled_ = 0;
};

}  // namespace

std::unique_ptr<PointStream> transformed(std::unique_ptr<PointStream> input, const Step& step,
                                         const StepContext& context) {
  const SelectPlan& plan = context.plan;
  const auto running = [&]<typename State>(const State& state) {
    return std::make_unique<Running<State>>(std::move(input), state);
  };
  const auto unit_or = [&](Duration usual) { return step.argument.is_null() ? usual : step.argument.as_int(); };
  switch (step.function) {
    case Function::Integral:
      return std::make_unique<Integral>(std::move(input), unit_or(kSecond), context);
    case Function::Derivative:
    case Function::NonNegativeDerivative:
      return running(Change{unit_or(plan.interval ? plan.interval->width : kSecond),
                            step.function == Function::NonNegativeDerivative});
    case Function::Difference:
    case Function::NonNegativeDifference:
      return running(Change{std::nullopt, step.function == Function::NonNegativeDifference});
    case Function::Elapsed:
      return running(Elapsed{unit_or(1)});
    case Function::MovingAverage:
      return running(MovingAverage{step.argument.bits, std::make_shared<Reservation>(*context.resources.memory)});
    default:
      return running(CumulativeSum{});
  }
}

}  // namespace weft::influxql
