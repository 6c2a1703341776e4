#include "query/influxql/rows/inputs.hpp"

#include <algorithm>
#include <utility>

#include "query/pipeline/place_in.hpp"

namespace weft::influxql {

/// The points that one column of a feed holds.
class Inputs::FeedPoints final : public PointStream {
 public:
  FeedPoints(Inputs& inputs, const FeedColumn& input) : inputs_(inputs), input_(input) {}

  void start(size_t /*group*/) override {}

  bool next(Points& points) override {
    while (const auto rows = cursor_.next(inputs_.group_, inputs_.context_.batch_rows)) {
      const Column* timed = rows->chunk.find(input_.times_from.value_or(input_.position));
      if (timed == nullptr) continue;
      const size_t first = end_of_rows(timed->rows, 0, rows->first);
      points.resize(end_of_rows(timed->rows, first, rows->end) - first);
      clear_cells(cells_);
      inputs_.load(input_, *rows, cells_);
      points.values.strings.swap(cells_.strings);
      for (uint32_t point = 0, cell = 0; point < points.size(); ++point) {
        const uint32_t row = timed->rows[first + point];
        const bool has_cell = cell < cells_.size() && cells_.rows[cell] == row - rows->first;
        // The one bucket of all time is dated 1970.
        points.times[point] = rows->chunk.times[row] == kMinTime ? 0 : rows->chunk.times[row];
        points.values.rows[point] = point;
        points.values.types[point] = has_cell ? cells_.types[cell] : ValueType::Null;
        points.values.bits[point] = has_cell ? cells_.bits[cell++] : 0;
      }
      if (points.size() != 0) return true;
    }
    return false;
  }

 private:
  Inputs& inputs_;
  FeedColumn input_;
  Feed::Cursor cursor_{inputs_.feeds_[input_.feed]};
  Column cells_;
};

Inputs::Inputs(std::span<const InputPlace> places, const Groups& groups, const StepContext& context,
               const OpenReader& open)
    : places_(places), groups_(groups), context_(context) {
  const SelectPlan& plan = context.plan;
  for (size_t slot = 0; slot < places.size(); ++slot) {
    if (!plan.inputs[slot].steps.empty() && places[slot].column) request_call(slot);
  }
  if (plan.calls == 0) {
    requests_.push_back({context.times, plan.descending, context.is_aggregated});
    if (plan.rows.limit != 0) requests_[0].rows_per_group = plan.rows.offset + plan.rows.limit;
  }
  if (!requests_.empty()) request_plain_inputs();
  if (requests_.empty() || requests_[0].columns.empty() || !context.times.overlaps(plan.readable)) return;
  for (const FeedRequest& request : requests_) feeds_.emplace_back(open(request), groups, context.resources);
  if (plan.calls == 0) {
    readings_.emplace(feeds_[0]);
  } else {
    for (const FeedColumn& input : feed_columns_) joined_.push_back({input.slot, PointCursor(points_of(input))});
  }
}

/// A transformation that loses its first point starts a bucket early. Calls that read alike share a feed.
void Inputs::request_call(size_t slot) {
  const SelectPlan& plan = context_.plan;
  const Step& step = plan.inputs[slot].steps[0];
  const bool reduces = is_reduction(step.function);
  const TimeRange times = plan.begun_earlier(
      context_.times, std::ranges::count_if(plan.inputs[slot].steps, loses_first_point, &Step::function));
  auto request = std::ranges::find_if(requests_, [&](const FeedRequest& each) {
    return each.times == times && each.aggregation.has_value() == reduces;
  });
  if (request == requests_.end()) {
    request = requests_.insert(request, {times, plan.descending});
    if (reduces) request->aggregation = Aggregation{plan.interval ? plan.interval->buckets : Buckets::single(times)};
  }
  const uint32_t column = place_in(request->columns, *places_[slot].column);
  auto& input = feed_columns_.emplace_back(FeedColumn{slot, static_cast<size_t>(request - requests_.begin()), column});
  request->needs_all_readings |= context_.is_aggregated || step.function == Function::Integral;
  if (!reduces) return;

  std::vector<Output>& outputs = request->aggregation->outputs;
  input.position = outputs.size();
  if (gives_several(step.function) ||
      (is_selector(step.function) && plan.calls == 1 && (!plan.interval || plan.inputs.size() > 1))) {
    request->picks = std::make_unique<Picks>(step, plan, places_[slot].distinct_tags);
    request->picks_newest = step.function == Function::Last && !plan.interval;
  }
  outputs.push_back({column, request->picks ? request->picks->aggregate() : aggregate_for(step)});
  if (step.function == Function::Stddev) {
    input.times_from = outputs.size();
    outputs.push_back({column, aggregate_named("count")});
  }
}

/// They are readings, or stand beside the picks of the only call.
void Inputs::request_plain_inputs() {
  FeedRequest& request = requests_[0];
  for (size_t slot = 0; slot < places_.size(); ++slot) {
    const std::optional<ColumnId>& column = places_[slot].column;
    if (!context_.plan.inputs[slot].steps.empty() || (!column && !places_[slot].tag)) continue;
    feed_columns_.push_back({.slot = slot, .times_from = 0});
    if (!column) continue;
    feed_columns_.back().position =
        request.picks ? 1 + place_in(request.beside, *column) : place_in(request.columns, *column);
  }
}

std::unique_ptr<PointStream> Inputs::points_of(const FeedColumn& input) {
  const SelectPlan& plan = context_.plan;
  const std::vector<Step>& steps = plan.inputs[input.slot].steps;
  const Function first = (steps.empty() ? plan.inputs[feed_columns_[0].slot].steps : steps)[0].function;
  std::unique_ptr<PointStream> points = std::make_unique<FeedPoints>(*this, input);
  StepContext context = context_;
  context.times = requests_[input.feed].times;
  if (is_reduction(first) && plan.interval && plan.fill.kind != Filling::Kind::None && !gives_several(first)) {
    Filling fill = steps.empty() ? Filling{} : plan.fill;
    const bool counts = first == Function::Count || first == Function::CountDistinct;
    if (counts && fill.kind == Filling::Kind::Null) fill = {Filling::Kind::Number, Value::of_int(0)};
    points = filled(std::move(points), fill, context);
  }
  for (const Step& step : steps) {
    if (!is_reduction(step.function)) points = transformed(std::move(points), step, context);
  }
  return points;
}

void Inputs::load(const FeedColumn& input, const Feed::RowRange& rows, Column& cells) const {
  if (const std::optional<size_t>& key = places_[input.slot].tag) {
    using Missing = MatchingSensors::Missing;
    groups_.sensors().add_tags(*key, std::span(rows.chunk.sensors).subspan(rows.first, rows.end - rows.first), cells,
                               context_.plan.subqueries.empty() ? Missing::Null : Missing::Empty);
  } else if (const Column* column = rows.chunk.find(input.position)) {
    append_cells(cells, 0, *column, rows.first, rows.end);
  }
}

void Inputs::start(size_t group) {
  group_ = group;
  readings_taken_ = 0;
  for (JoinedInput& input : joined_) {
    input.points.start(group);
    input.taken = 0;
  }
}

bool Inputs::next_readings(Chunk& rows) {
  const Page& page = context_.plan.rows;
  while (readings_ && !page.ends_before(readings_taken_)) {
    const bool skips = readings_taken_ < page.offset;
    const uint64_t end = skips ? page.offset : requests_[0].rows_per_group;
    const auto range = readings_->next(group_, std::min<uint64_t>(context_.batch_rows, end - readings_taken_));
    if (!range) break;
    readings_taken_ += range->end - range->first;
    if (skips) continue;
    rows.times.assign(range->chunk.times.begin() + range->first, range->chunk.times.begin() + range->end);
    for (const FeedColumn& input : feed_columns_) load(input, *range, rows.columns[input.slot]);
    return true;
  }
  return false;
}

/// As in InfluxDB, LIMIT and OFFSET count each call's points, not the joined rows.
bool Inputs::next_joined(Chunk& rows) {
  const SelectPlan& plan = context_.plan;
  for (JoinedInput& input : joined_) {
    for (; input.taken < plan.rows.offset && input.points.has_point(); ++input.taken) input.points.advance();
  }
  for (size_t text_bytes = 0; !context_.is_full(rows.size(), text_bytes);) {
    std::optional<Time> time;
    for (JoinedInput& input : joined_) {
      input.has_next = !plan.rows.ends_before(input.taken) && input.points.has_point();
      if (input.has_next && (!time || (input.points.time() > *time) == plan.descending)) time = input.points.time();
    }
    if (!time) break;
    for (JoinedInput& input : joined_) {
      if (!input.has_next || input.points.time() != *time) continue;
      const Value value = input.points.value();
      // A call's null is a value, which fill(NUMBER) leaves as it is.
      if (!value.is_null() || plan.calls == plan.inputs.size()) rows.columns[input.slot].append(rows.size(), value);
      text_bytes += value.text.size();
      input.points.advance();
      ++input.taken;
    }
    rows.times.push_back(*time);
  }
  return !rows.empty();
}

}  // namespace weft::influxql
