#include "query/influxql/points/reductions.hpp"

#include <cstring>

#include "query/influxql/planning/evaluation.hpp"
#include "query/influxql/points/reduction_states.hpp"

namespace weft::influxql {
namespace {

using End = EdgeRequest::End;

/// A packed point is a `Sample`. A string's bits are its length, and its bytes follow.
Value pack(std::span<const Point> points, std::string& packed) {
  packed.clear();
  for (const Point& point : points) {
    const Value& value = point.value;
    const Sample head{value.type == ValueType::String ? value.text.size() : value.bits, point.time, point.origin.sensor,
                      value.type};
    packed.append(reinterpret_cast<const char*>(&head), sizeof head).append(value.text);
  }
  return points.empty() ? Value{} : Value::of_string(packed);
}

template <typename State, typename List = decltype(&State::points)>
Reduction listing(Aggregate::Input input = Aggregate::Input::Cells, List list = &State::points) {
  const auto packed = std::make_shared<std::string>();
  return {Aggregate::of<State>([packed, list](State& state) { return pack(std::invoke(list, state), *packed); }, input),
          true};
}

template <End kEnd>
Reduction outermost() {
  return listing<Outermost<kEnd>>(PickedCell<kEnd>::kInput);
}

template <bool kGreatest>
Reduction best(const Step& step) {
  if (!step.tags.empty()) return listing<BestOfEachSensor<kGreatest>>();
  Reduction reduction = listing<Best<kGreatest>>();
  reduction.aggregate.setting = step.argument.is_null() ? 1 : step.argument.bits;
  return reduction;
}

Reduction percentile(double percent) {
  return listing<Samples>(Aggregate::Input::Cells, [percent](Samples& samples) {
    const Sample* sample = samples.percentile(percent);
    return sample != nullptr ? std::vector{sample->point()} : std::vector<Point>{};
  });
}

Value spread(TotalsState& state) { return apply(Operator::Subtract, state.totals.max, state.totals.min); }

Value count_distinct(Tally& tally) {
  return tally.size() == 0 ? Value{} : Value::of_int(static_cast<int64_t>(tally.size()));
}

}  // namespace

Reduction reduction_for(const Step& step, bool origins) {
  switch (step.function) {
    case Function::Count:
      return {aggregate_named("count")};
    case Function::Sum:
      return {aggregate_named("sum")};
    case Function::Mean:
      return {aggregate_named("mean")};
    case Function::Median:
      return {aggregate_named("median")};
    case Function::Stddev:
      return {aggregate_named("stddev")};
    case Function::First:
      return origins ? outermost<End::Oldest>() : Reduction{aggregate_named("first")};
    case Function::Last:
      return origins ? outermost<End::Newest>() : Reduction{aggregate_named("last")};
    case Function::Min:
      return origins ? best<false>(step) : Reduction{aggregate_named("min")};
    case Function::Max:
      return origins ? best<true>(step) : Reduction{aggregate_named("max")};
    case Function::Bottom:
      return best<false>(step);
    case Function::Top:
      return best<true>(step);
    case Function::Percentile:
      return percentile(step.argument.to_double());
    case Function::Spread:
      return {Aggregate::of<TotalsState>(spread, Aggregate::Input::Totals)};
    case Function::Mode:
      return {Aggregate::of<Tally>([](Tally& tally) { return tally.mode(); })};
    case Function::CountDistinct:
      return {Aggregate::of<Tally>(count_distinct)};
    default:
      return listing<Tally>();
  }
}

std::vector<Point> unpack_points(std::string_view packed) {
  std::vector<Point> points;
  while (!packed.empty()) {
    Sample head{};
    std::memcpy(&head, packed.data(), sizeof head);
    Value& value = points.emplace_back(head.point()).value;
    if (value.type == ValueType::String) value = Value::of_string(packed.substr(sizeof head, head.bits));
    packed.remove_prefix(sizeof head + value.text.size());
  }
  return points;
}

}  // namespace weft::influxql
