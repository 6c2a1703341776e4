#include "query/influxql/series/reductions.hpp"

#include <set>

#include "query/influxql/planning/formulas.hpp"

namespace weft::influxql {
namespace {

bool ranks(const Step& step) { return step.function == Function::Top || step.function == Function::Bottom; }

Value spread(TotalsState& state) { return apply(Operation::Subtract, state.totals.max, state.totals.min); }

}  // namespace

Aggregate aggregate_for(const Step& step) {
  switch (step.function) {
    case Function::Percentile:
      return Aggregate::of<Samples>([percent = step.argument.to_double()](Samples& samples) {
        const Sample* sample = samples.percentile(percent);
        return sample != nullptr ? sample->value() : Value{};
      });
    case Function::Spread:
      return Aggregate::of<TotalsState>(spread, Aggregate::Input::Totals);
    case Function::Mode:
      return Aggregate::of<Tally>([](Tally& tally) { return tally.mode(); });
    case Function::CountDistinct:
      return Aggregate::of<Tally>(
          [](Tally& tally) { return tally.size() == 0 ? Value{} : Value::of_int(tally.size()); });
    default:
      return aggregate_named(name_of(step.function));
  }
}

Picks::Picks(const Step& step, const SelectPlan& plan, std::vector<size_t> distinct_tags)
    : step_(step),
      descending_(plan.descending),
      own_times_(ranks(step) || (is_selector(step.function) && !plan.interval)),
      distinct_tags_(std::move(distinct_tags)) {}

template <typename State, typename List>
Aggregate Picks::listing(Aggregate::Input input, List list) {
  const auto keep = [this, list](State& state) {
    const size_t first = picked_.size();
    for (const Pick& pick : std::invoke(list, state)) {
      picked_.add(pick.time, pick.value);
      picked_sensors_.push_back(pick.sensor);
    }
    return picked_.size() == first ? Value{} : Value::of_uint(first << 32U | picked_.size());
  };
  return Aggregate::of<State>(keep, input);
}

template <bool kGreatest>
Aggregate Picks::best() {
  if (!ranks(step_)) return listing<Extreme<kGreatest>>();
  if (!distinct_tags_.empty()) return listing<BestOfEachSensor<kGreatest>>();
  Aggregate aggregate = listing<Best<kGreatest>>();
  aggregate.setting = step_.argument.bits;
  return aggregate;
}

Aggregate Picks::aggregate() {
  const Function function = step_.function;
  if (function == Function::First) return listing<Outermost<EdgeRequest::End::Oldest>>(Aggregate::Input::Oldest);
  if (function == Function::Last) return listing<Outermost<EdgeRequest::End::Newest>>(Aggregate::Input::Newest);
  if (function == Function::Min || function == Function::Bottom) return best<false>();
  if (function == Function::Max || function == Function::Top) return best<true>();
  if (function == Function::Distinct) return listing<Tally>();
  return listing<Samples>(Aggregate::Input::Cells, [percent = step_.argument.to_double()](Samples& samples) {
    const Sample* sample = samples.percentile(percent);
    return sample != nullptr ? std::vector{sample->pick()} : std::vector<Pick>{};
  });
}

Chunk Picks::rows_of(const Chunk& buckets, const MatchingSensors& sensors, std::span<const uint32_t> places,
                     size_t fields_beside, const AddRow& add_row) {
  Chunk rows;
  for (uint32_t position = 0; position <= fields_beside; ++position) rows.columns.push_back({.position = position});
  const auto tags_of = [&](uint32_t pick) {
    std::vector<std::string_view> tags(distinct_tags_.size());
    std::ranges::transform(distinct_tags_, tags.begin(),
                           [&](size_t key) { return sensors.tag(places[picked_sensors_[pick]], key); });
    return tags;
  };
  std::vector<uint32_t> shown;
  for (size_t bucket = 0; bucket < buckets.size(); ++bucket, shown.clear()) {
    const uint64_t range = buckets.columns[0].bits[bucket];
    std::set<std::vector<std::string_view>> seen;
    for (uint32_t pick = range >> 32U; pick < static_cast<uint32_t>(range); ++pick) {
      if (distinct_tags_.empty() || (shown.size() < step_.argument.bits && seen.insert(tags_of(pick)).second)) {
        shown.push_back(pick);
      }
    }
    if (ranks(step_)) std::ranges::stable_sort(shown, {}, [&](uint32_t pick) { return picked_.times[pick]; });
    if (descending_) std::ranges::reverse(shown);
    for (const uint32_t pick : shown) {
      const uint32_t sensor = picked_sensors_[pick];
      rows.columns[0].append(rows.size(), picked_.values.value(pick));
      if (fields_beside != 0) add_row(sensor, picked_.times[pick], std::span(rows.columns).subspan(1), rows.size());
      rows.sensors.push_back(is_selector(step_.function) ? places[sensor] : buckets.sensors[bucket]);
      rows.times.push_back(own_times_ ? picked_.times[pick] : buckets.times[bucket]);
    }
  }
  picked_.resize(0);
  picked_sensors_.clear();
  return rows;
}

}  // namespace weft::influxql
