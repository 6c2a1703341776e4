#include <cmath>

#include "query/influxql/planning/formulas.hpp"
#include "query/influxql/points/points.hpp"

namespace weft::influxql {
namespace {

class Filled final : public PointStream {
 public:
  Filled(std::unique_ptr<PointStream> input, Filling fill, const StepContext& context)
      : input_(std::move(input)), fill_(fill), context_(context) {}

  void start(size_t group) override {
    input_.start(group);
    previous_.keep(0, {});
    finished_ = !input_.has_point();
    if (finished_) return;
    type_ = input_.value().type;
    const Time first = context_.times.first == kMinTime ? input_.time() : context_.times.first;
    bucket_ = buckets_.of(plan_.descending ? context_.times.last : first);
    check_size(first);
  }

  bool next(Points& points) override {
    context_.resources.throw_if_stopped();
    const TimeRange times = context_.times;
    const bool ends_with_input = plan_.descending && times.first == kMinTime;
    for (points.resize(0); !context_.is_full(points.size(), points.values.strings.size());) {
      const bool has_point = input_.has_point();
      if (!has_point && (finished_ || ends_with_input)) break;
      // A subquery's first bucket may start before the range.
      if (has_point &&
          (finished_ || (plan_.descending ? input_.time() >= bucket_.first : input_.time() <= bucket_.first))) {
        points.add(input_.time(), input_.value());
        if (fill_.kind != Filling::Kind::Null) previous_.keep(input_.time(), input_.value());
        input_.advance();
      } else {
        if (ends_with_input) check_size(input_.time());
        points.add(bucket_.first, filler());
      }
      if (points.times.back() != bucket_.first) continue;
      finished_ = plan_.descending ? bucket_.first <= times.first : bucket_.last >= times.last;
      if (!finished_) bucket_ = buckets_.of(plan_.descending ? bucket_.first - 1 : bucket_.last + 1);
    }
    return points.size() != 0;
  }

 private:
  void check_size(Time first) const {
    const double rows = context_.buckets_made({first, context_.times.last});
    if (rows * static_cast<double>(context_.groups) > static_cast<double>(context_.resources.limits.filled_buckets)) {
      fail(Fault::TooLarge,
           "filling {} series of {:.0f} buckets is past the limit of {} buckets; widen GROUP BY time(), narrow the "
           "time range or use fill(none)",
           context_.groups, rows, context_.resources.limits.filled_buckets);
    }
  }

  [[nodiscard]] Value filler() {
    switch (fill_.kind) {
      case Filling::Kind::Number:
        if (type_ == ValueType::String) return Value::of_string("");
        return type_ == ValueType::Bool ? Value::of_bool(false) : cast_to(type_, fill_.number);
      case Filling::Kind::Previous:
        return previous_.value();
      case Filling::Kind::Linear:
        return interpolated();
      default:
        return {};
    }
  }

  /// By the count of buckets, so a long day weighs as much as any other.
  [[nodiscard]] Value interpolated() {
    const Value before = previous_.value();
    if (!input_.has_point() || !is_numeric(before) || !is_numeric(input_.value())) return {};
    const auto buckets_to = [&](Time time) {
      return std::round(static_cast<double>(Int128{time} - previous_.time()) / buckets_.width());
    };
    const double slope = (input_.value().to_double() - before.to_double()) / buckets_to(input_.time());
    const Value between = finite_or_null(slope * buckets_to(bucket_.first) + before.to_double());
    return before.type == input_.value().type ? cast_to(before.type, between) : between;
  }

  PointCursor input_;
  Filling fill_;
  StepContext context_;
  const SelectPlan& plan_ = context_.plan;
  const Buckets& buckets_ = plan_.interval->buckets;

  TimeRange bucket_;  ///< The next to be given.
  bool finished_ = true;
  ValueType type_ = ValueType::Null;
  KeptCell previous_;
};

}  // namespace

std::unique_ptr<PointStream> filled(std::unique_ptr<PointStream> input, Filling fill, const StepContext& context) {
  return std::make_unique<Filled>(std::move(input), fill, context);
}

}  // namespace weft::influxql
