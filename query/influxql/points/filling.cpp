#include "query/influxql/points/filling.hpp"

#include <cmath>
#include <utility>

#include "query/influxql/planning/evaluation.hpp"
#include "query/pipeline/picked_cell.hpp"
#include "store/model/error.hpp"

namespace weft::influxql {
namespace {

class Filled final : public Points {
 public:
  Filled(std::unique_ptr<Points> input, FillRange range, const SelectPlan& plan, const Resources& resources)
      : input_(std::move(input)), range_(range), plan_(plan), buckets_(plan.interval->buckets), resources_(resources) {}

  void start(size_t group) override {
    input_->start(group);
    previous_.keep(0, {});
    has_ahead_ = input_->next(ahead_);
    ahead_given_ = false;
    finished_ = !has_ahead_;
    if (finished_) return;
    type_ = ahead_.value.type;
    const TimeRange& times = range_.times;
    bucket_ = buckets_.of(plan_.descending ? times.last : times.first == kMinTime ? ahead_.time : times.first);
    check_size(times.first == kMinTime ? ahead_.time : times.first);
  }

  bool next(Point& point) override {
    if (finished_) return false;
    resources_.throw_if_stopped();
    if (std::exchange(ahead_given_, false)) {
      has_ahead_ = input_->next(ahead_);
      if (plan_.descending && range_.times.first == kMinTime) {
        if (!has_ahead_) return false;
        check_size(ahead_.time);
      }
    }
    if (has_ahead_ && ahead_.time == bucket_.first) {
      point = ahead_;
      previous_.keep(point.time, point.value);
      ahead_given_ = true;
    } else {
      point = {bucket_.first, filler()};
    }
    finished_ = plan_.descending ? bucket_.first <= range_.times.first : bucket_.last >= range_.times.last;
    if (!finished_) bucket_ = buckets_.of(plan_.descending ? bucket_.first - 1 : bucket_.last + 1);
    return true;
  }

 private:
  void check_size(Time first) const {
    double rows = buckets_.count_in({first, range_.times.last});
    // A transformation may drop filled points, so a LIMIT after one bounds nothing.
    if (plan_.rows.limit != 0 && !plan_.transforms) {
      rows = std::min(rows, static_cast<double>(plan_.rows.limit + plan_.rows.offset));
    }
    if (rows * static_cast<double>(range_.series) > static_cast<double>(resources_.limits.filled_buckets)) {
      fail(Fault::TooLarge,
           "filling {} series of {:.0f} buckets is past the limit of {} buckets; widen GROUP BY time(), narrow the "
           "time range or use fill(none)",
           range_.series, rows, resources_.limits.filled_buckets);
    }
  }

  [[nodiscard]] Value filler() const {
    switch (plan_.fill.kind) {
      case Filling::Kind::Number:
        if (type_ == ValueType::String) return Value::of_string("");
        return type_ == ValueType::Bool ? Value::of_bool(false) : cast_to(type_, plan_.fill.number);
      case Filling::Kind::Previous:
        return previous_.value();
      case Filling::Kind::Linear:
        return interpolated();
      default:
        return range_.counts ? Value::of_int(0) : Value{};
    }
  }

  /// By the count of buckets, so a long day weighs as much as any other.
  [[nodiscard]] Value interpolated() const {
    const Value before = previous_.value();
    if (!has_ahead_ || !is_numeric(before) || !is_numeric(ahead_.value)) return {};
    const auto buckets_to = [&](Time time) {
      return std::round(static_cast<double>(Int128{time} - previous_.time()) / buckets_.width());
    };
    const double slope = (ahead_.value.to_double() - before.to_double()) / buckets_to(ahead_.time);
    const Value between = finite_or_null(slope * buckets_to(bucket_.first) + before.to_double());
    return before.type == ahead_.value.type ? cast_to(before.type, between) : between;
  }

  std::unique_ptr<Points> input_;
  FillRange range_;
  const SelectPlan& plan_;
  const Buckets& buckets_;
  const Resources& resources_;

  TimeRange bucket_;  ///< The next to be given.
  bool finished_ = true;
  ValueType type_ = ValueType::Null;
  KeptCell previous_;
  Point ahead_;
  bool has_ahead_ = false;
  bool ahead_given_ = false;  ///< Its string must stay valid, so the input is asked for more only in the next call.
};

}  // namespace

std::unique_ptr<Points> filled(std::unique_ptr<Points> input, FillRange range, const SelectPlan& plan,
                               const Resources& resources) {
  return std::make_unique<Filled>(std::move(input), range, plan, resources);
}

}  // namespace weft::influxql
