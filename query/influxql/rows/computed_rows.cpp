#include <algorithm>
#include <deque>

#include "query/influxql/points/fed_points.hpp"
#include "query/influxql/points/filling.hpp"
#include "query/influxql/points/reductions.hpp"
#include "query/influxql/points/transformations.hpp"
#include "query/influxql/rows/input_rows.hpp"

namespace weft::influxql {
namespace {

/// The times that an input reads. A transformation that loses its first point starts one bucket early.
TimeRange times_read(const Input& input, const SelectPlan& plan) {
  TimeRange times = plan.condition.times;
  for (const Step& step : input.steps) {
    if (!plan.interval || !is_transformation(step.function) || step.function == Function::CumulativeSum) continue;
    if (plan.descending) {
      times.last = shifted(times.last, plan.interval->width);
    } else {
      times.first = shifted(times.first, -plan.interval->width);
    }
  }
  return times;
}

class ComputedRows final : public InputRows {
 public:
  explicit ComputedRows(const RowSource& source) : source_(source), plan_(source.plan) {
    std::vector<Tap> taps;
    for (size_t slot = 0; slot < plan_.inputs.size(); ++slot) {
      const Input& input = plan_.inputs[slot];
      if (input.steps.empty()) continue;
      if (const auto column = source.groups.measurement().column(input.name, input.role)) {
        taps.push_back(request(slot, *column));
      }
    }
    for (const FeedRequest& request : requests_) feeds_.emplace_back(source.groups, request, source.resources);
    for (Tap& tap : taps) tracks_.push_back({tap.slot, points_from(tap)});
  }

  void start(size_t group) override {
    for (Track& track : tracks_) {
      track.points->start(group);
      track.state = Track::State::Given;
      track.taken = 0;
    }
  }

  bool next(Time& time, std::span<Value> inputs) override {
    bool found = false;
    for (Track& track : tracks_) {
      if (track.state == Track::State::Given) advance(track);
      if (track.state == Track::State::Ended) continue;
      if (!found || (plan_.descending ? track.point.time > time : track.point.time < time)) time = track.point.time;
      found = true;
    }
    for (Track& track : tracks_) {
      if (track.state != Track::State::Waiting || track.point.time != time) continue;
      track.state = Track::State::Given;
      inputs[track.slot] = track.point.value;
      if (shows_plain_inputs() && track.point.origin.sensor != Origin::kNowhere) load_row(track.point.origin, inputs);
    }
    return found;
  }

 private:
  /// Where in the feeds an input's first step is answered.
  struct Tap {
    size_t slot;
    size_t feed;
    size_t column;
    std::optional<ReducedColumn> reduced;
  };

  struct Track {
    enum class State { Given, Waiting, Ended };

    size_t slot;
    std::unique_ptr<Points> points;
    Point point;
    State state = State::Ended;
    uint64_t taken = 0;
  };

  [[nodiscard]] bool shows_plain_inputs() const { return plan_.calls < plan_.inputs.size(); }

  /// Inputs that read the same times in the same way share a feed.
  Tap request(size_t slot, ColumnId column) {
    const Input& input = plan_.inputs[slot];
    const bool reduces = is_reduction(input.steps[0].function);
    const TimeRange times = times_read(input, plan_);
    auto feed = std::ranges::find_if(requests_, [&](const FeedRequest& request) {
      return request.times == times && request.aggregation.has_value() == reduces;
    });
    if (feed == requests_.end()) {
      feed = requests_.insert(feed, {.times = times, .descending = plan_.descending});
      if (reduces) feed->aggregation = Aggregation{plan_.interval ? plan_.interval->buckets : Buckets::single(times)};
    }
    Tap tap{slot, static_cast<size_t>(feed - requests_.begin()), place_in(feed->columns, column)};
    if (reduces) tap.reduced = add_outputs(input.steps[0], tap.column, feed->aggregation->outputs);
    return tap;
  }

  ReducedColumn add_outputs(const Step& step, uint32_t column, std::vector<Output>& outputs) const {
    const bool ranks = step.function == Function::Top || step.function == Function::Bottom;
    const bool own_times = ranks || (is_selector(step.function) && plan_.calls == 1 && !plan_.interval);
    Reduction reduction = reduction_for(step, own_times || shows_plain_inputs());
    ReducedColumn reduced{
        .output = outputs.size(), .packed = reduction.packed, .own_times = own_times, .descending = plan_.descending};
    outputs.push_back({column, std::move(reduction.aggregate)});
    if (step.function == Function::Stddev) {
      reduced.witness = outputs.size();
      outputs.push_back({column, aggregate_named("count")});
    }
    if (ranks) reduced.most = step.argument.bits;
    const std::vector<std::string>& keys = source_.plain.tag_keys;
    for (const std::string& tag : step.tags) {
      if (source_.groups.measurement().column(tag, Role::Field)) {
        fail(Fault::Invalid, "top() and bottom() take tags before their count; a field there is not supported");
      }
      reduced.distinct_tags.push_back(plan_.grouping.size() + (std::ranges::find(keys, tag) - keys.begin()));
    }
    return reduced;
  }

  std::unique_ptr<Points> points_from(Tap& tap) {
    const std::vector<Step>& steps = plan_.inputs[tap.slot].steps;
    const Function first = steps[0].function;
    Feed::Cursor cursor = feeds_[tap.feed].cursor();
    std::unique_ptr<Points> points =
        tap.reduced ? results_in(std::move(cursor), std::move(*tap.reduced), source_.groups.sensors())
                    : readings_in(std::move(cursor), tap.column);
    if (tap.reduced && plan_.interval && plan_.fill.kind != Filling::Kind::None && !gives_several(first)) {
      const bool counts = first == Function::Count || first == Function::CountDistinct;
      points = filled(std::move(points), {requests_[tap.feed].times, source_.groups.size(), counts}, plan_,
                      source_.resources);
    }
    for (const Step& step : steps) {
      if (!is_reduction(step.function)) points = transformed(std::move(points), step, plan_, source_.resources);
    }
    return points;
  }

  /// As in InfluxDB, LIMIT and OFFSET count each call's points, not the joined rows.
  void advance(Track& track) const {
    track.state = Track::State::Ended;
    while (!plan_.rows.ends_before(track.taken) && track.points->next(track.point)) {
      if (!plan_.rows.holds(track.taken++)) continue;
      track.state = Track::State::Waiting;
      return;
    }
  }

  /// Sets the plain inputs from the row of the reading that a selector picked.
  void load_row(const Origin& origin, std::span<Value> inputs) {
    const PlainInputs& plain = source_.plain;
    const MatchingSensors& sensors = source_.groups.sensors();
    plain.load_tags(sensors, origin.sensor, inputs);
    if (plain.columns.empty()) return;
    picked_row_ = read_row(sensors.ids()[origin.sensor], origin.time);
    for (const auto& [slot, column] : plain.field_slots) {
      if (const Column* cells = picked_row_.find(column)) inputs[slot] = cells->value(0);
    }
  }

  [[nodiscard]] Chunk read_row(SensorId sensor, Time time) const {
    const auto newest_in = [&](TimeRange times) {
      return source_.groups.measurement().view()->edge(
          {.selection = {{sensor}, source_.plain.columns, times}, .stop = source_.resources.stop});
    };
    // last() mostly picks the sensor's newest row, which the store has cached.
    if (!plan_.interval && plan_.inputs[tracks_[0].slot].steps[0].function == Function::Last) {
      Chunk newest = newest_in({.first = time});
      if (newest.empty() || newest.times.back() == time) return newest;
    }
    return newest_in({time, time});
  }

  RowSource source_;
  const SelectPlan& plan_;
  std::vector<FeedRequest> requests_;
  std::deque<Feed> feeds_;
  std::vector<Track> tracks_;
  Chunk picked_row_;
};

}  // namespace

std::unique_ptr<InputRows> computed_rows(const RowSource& source) { return std::make_unique<ComputedRows>(source); }

}  // namespace weft::influxql
