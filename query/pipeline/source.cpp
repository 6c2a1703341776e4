#include "query/pipeline/source.hpp"

#include <algorithm>
#include <numeric>

#include "store/model/error.hpp"
#include "store/model/time_grammar.hpp"

namespace weft {
namespace {

using End = EdgeRequest::End;

/// Up to here, taking each sensor to have them all costs less than asking.
constexpr size_t kFewColumns = 32;
constexpr size_t kListBytesPerSensor = 24;
/// Starting a scan afresh decodes some blocks again, which a search this short would not win back.
constexpr size_t kShortSearchSteps = 4;

void rename_sensors(Chunk& chunk, std::span<const uint32_t> places) {
  if (places.back() == places.size() - 1) return;
  for (uint32_t& sensor : chunk.sensors) sensor = places[sensor];
}

}  // namespace

TimeRange beyond(TimeRange range, End nearest_end) {
  if (nearest_end == End::Newest) {
    return range.first == kMinTime ? TimeRange::none() : TimeRange{kMinTime, range.first - 1};
  }
  return range.last == kMaxTime ? TimeRange::none() : TimeRange{range.last + 1, kMaxTime};
}

Source::Reader::Reader(Source& source, Read read) : source_(source), read_(std::move(read)) {
  const Plan& plan = source.plan_;
  if (read_.sensors.empty() || read_.times.empty() || plan.shown_columns == 0) return;
  ScanRequest request{.selection = source.selection(read_.sensors, read_.times, plan.selection.columns.size()),
                      .order = read_.order.value_or(KeyOrder::BySensor),
                      .descending = read_.descending,
                      .any_order = !read_.order,
                      .may_split_rows = (plan.may_split_rows || read_.summaries) && !source.has_conditions(),
                      .via = plan.via,
                      .stop = source.resources_.stop};
  if (read_.failed == FailedRows::Dropped) request.filters = plan.filters;
  const bool store_can_test = !plan.predicate && request.filters.size() == plan.filters.size();
  if (read_.summaries && store_can_test) request.buckets = &plan.aggregation->buckets;
  scan_ = source.view_->scan(std::move(request));
}

std::optional<ScanStep> Source::Reader::next() {
  while (scan_) {
    std::optional<ScanStep> step = scan_->next();
    count_cost();
    if (!step) break;
    std::erase_if(step->summaries,
                  [&](const Summary& summary) { return summary.column >= source_.plan_.shown_columns; });
    for (Summary& summary : step->summaries) summary.sensor = read_.sensors[summary.sensor];
    rename_sensors(step->chunk, read_.sensors);
    source_.apply_conditions(step->chunk, read_.failed);
    if (!step->chunk.empty() || !step->summaries.empty()) return step;
  }
  scan_.reset();
  return std::nullopt;
}

void Source::Reader::count_cost() {
  const ScanCost cost = scan_->cost();
  ScanCost& total = source_.cost_;
  total.blocks_read += cost.blocks_read - counted_.blocks_read;
  total.blocks_skipped += cost.blocks_skipped - counted_.blocks_skipped;
  total.bytes_read += cost.bytes_read - counted_.bytes_read;
  counted_ = cost;
  if (cost.bytes_read < source_.largest_scan_bytes_) return;
  source_.largest_scan_bytes_ = cost.bytes_read;
  total.via = cost.via;
}

Source::Source(std::shared_ptr<const TableView> view, Plan plan, Resources resources)
    : view_(std::move(view)),
      plan_(std::move(plan)),
      resources_(std::move(resources)),
      shown_columns_(std::span(plan_.selection.columns).first(plan_.shown_columns)),
      lists_(*resources_.memory) {
  const size_t sensors = plan_.selection.sensors.size();
  lists_.resize(sensors * kListBytesPerSensor, "select fewer sensors");
  cost_.via = plan_.via.value_or(KeyOrder::BySensor);
  groups_.resize(sensors);
  std::iota(groups_.begin(), groups_.end(), 0U);
  if (!plan_.aggregation) return;
  outputs_.resize(plan_.result_columns());
  std::iota(outputs_.begin(), outputs_.end(), 0U);
  std::ranges::stable_sort(outputs_, {}, [this](uint32_t output) { return plan_.source_of(output); });
  if (plan_.aggregation->groups.empty()) return;

  const std::vector<uint32_t>& group_of = plan_.aggregation->groups;
  groups_.resize(std::ranges::max(group_of) + 1);
  first_members_.resize(groups_.size() + 1);
  for (const uint32_t group : group_of) ++first_members_[group];
  std::inclusive_scan(first_members_.begin(), first_members_.end(), first_members_.begin());
  members_.resize(sensors);
  for (size_t sensor = sensors; sensor-- > 0;) members_[--first_members_[group_of[sensor]]] = sensor;
}

bool Source::feeds(Aggregate::Input input) const {
  return plan_.aggregation && std::ranges::any_of(plan_.aggregation->outputs, [&](const Output& output) {
           return output.aggregate.input == input;
         });
}

void Source::throw_if_stopped() const { resources_.throw_if_stopped(); }

std::vector<uint32_t> Source::sensors_of(std::span<const uint32_t> groups) const {
  if (members_.empty()) return {groups.begin(), groups.end()};
  std::vector<uint32_t> sensors;
  if (groups.size() == groups_.size()) {
    sensors.resize(members_.size());
    std::iota(sensors.begin(), sensors.end(), 0U);
    return sensors;
  }
  for (const uint32_t group : groups) {
    sensors.insert(sensors.end(), members_.begin() + first_members_[group],
                   members_.begin() + first_members_[group + 1]);
  }
  std::ranges::sort(sensors);
  return sensors;
}

std::vector<uint32_t> Source::columns_of(std::span<const uint32_t> sensors) const {
  std::vector<uint32_t> places;
  for (const ColumnId column : view_->columns_of(selection(sensors, {}, 0).sensors)) {
    if (const uint32_t place = shown_columns_.of(column); place != kNoPosition) places.push_back(place);
  }
  return places;
}

size_t Source::count_series(std::span<const uint32_t> sensors) const {
  if (plan_.shown_columns <= kFewColumns) return sensors.size() * plan_.shown_columns;
  size_t series = 0;
  for (const uint32_t sensor : sensors) series += columns_of({&sensor, 1}).size();
  return series;
}

std::span<const uint32_t> Source::first_batch(std::span<const uint32_t> sensors, size_t most,
                                              size_t series_bytes) const {
  size_t count = 0;
  for (size_t series = 0; count < std::min(most, sensors.size()); ++count) {
    series += count_series(sensors.subspan(plan_.descending ? sensors.size() - 1 - count : count, 1));
    if (count > 0 && series * series_bytes > stage_bytes()) break;
  }
  return plan_.descending ? sensors.last(count) : sensors.first(count);
}

std::vector<std::vector<uint32_t>> Source::batches(std::span<const uint32_t> sensors, size_t series_bytes) const {
  std::vector<std::vector<uint32_t>> batches;
  size_t bytes = 0;
  for (const uint32_t sensor : sensors) {
    const size_t own_bytes = count_series({&sensor, 1}) * series_bytes;
    bytes += own_bytes;
    if (batches.empty() || bytes > stage_bytes()) {
      batches.emplace_back();
      bytes = own_bytes;
    }
    batches.back().push_back(sensor);
  }
  return batches;
}

std::span<const uint32_t> Source::sparse_widths() {
  if (sparse_widths_) return *sparse_widths_;
  std::vector<uint32_t>& widths = sparse_widths_.emplace();
  if (plan_.shown_columns <= kFewColumns) return widths;
  size_t series = 0;
  for (const uint32_t group : groups_) {
    series += widths.emplace_back(columns_of(sensors_of({&group, 1})).size());
    if (series > groups_.size() * plan_.shown_columns / 4) return widths = {};
  }
  return widths;
}

std::span<const uint32_t> Source::outputs_of(uint32_t column) const {
  return std::ranges::equal_range(outputs_, column, {}, [this](uint32_t output) { return plan_.source_of(output); });
}

KeyOrder Source::cheaper_table(std::span<const uint32_t> sensors, TimeRange times) const {
  ScanRequest request{
      .selection = selection(sensors, times.intersection(plan_.selection.times), plan_.selection.columns.size()),
      .any_order = true,
      .via = plan_.via};
  return view_->scan(std::move(request))->cost().via;
}

TimeRange Source::whole_buckets(TimeRange times) const {
  if (!plan_.aggregation || times.empty()) return times;
  return {plan_.aggregation->buckets.of(times.first).first, plan_.aggregation->buckets.of(times.last).last};
}

Chunk Source::nearest(const std::vector<uint32_t>& sensors, TimeRange times, End end, uint32_t versions,
                      FailedRows failed) {
  return has_conditions() ? search(sensors, times, end, versions, failed) : edge(sensors, times, end, versions);
}

Chunk Source::search(const std::vector<uint32_t>& sensors, TimeRange times, End end, uint32_t versions,
                     FailedRows failed) {
  if (times.empty()) return {};
  std::vector<Series> series;
  for (const uint32_t sensor : sensors) {
    for (const uint32_t column : columns_of({&sensor, 1})) series.emplace_back(sensor, column);
  }
  return search({series, times, end == End::Newest, versions}, failed);
}

Chunk Source::nearest_numbers(std::span<const Series> series, TimeRange times, End end, uint32_t count) {
  return search({.series = series, .times = times, .newest = end == End::Newest, .count = count, .numbers_only = true},
                FailedRows::Dropped);
}

Chunk Source::search(NearestCells wanted, FailedRows failed) {
  wanted.least_steps = kShortSearchSteps;
  return wanted.find([&](const NearestCells::Rest& rest) {
    const Read read{rest.sensors, rest.times, KeyOrder::ByTime, wanted.newest, failed};
    return [reader = std::make_shared<Reader>(*this, read)] {
      std::optional<ScanStep> step = reader->next();
      return step ? std::optional(std::move(step->chunk)) : std::nullopt;
    };
  });
}

Chunk Source::edge(const std::vector<uint32_t>& sensors, TimeRange times, End end, uint32_t versions) {
  if (sensors.empty() || times.empty() || plan_.shown_columns == 0) return {};
  Chunk chunk =
      view_->edge({selection(sensors, times, plan_.shown_columns), end, versions, resources_.stop, plan_.needs_text});
  rename_sensors(chunk, sensors);
  return chunk;
}

TimeRange Source::closed_times(TimeRange times, FailedRows failed) {
  const auto outermost = [&](bool last) {
    return Reader(*this, {sensors_of(groups_), times, KeyOrder::ByTime, last, failed}).next();
  };
  if (times.first != kMinTime && times.last != kMaxTime) return times;
  const std::optional<SummarySettings>& settings = view_->settings().summary;
  TimeRange summarized = TimeRange::none();
  if (const SummaryView* const summaries = settings && !has_conditions() ? usable_summaries() : nullptr) {
    summarized = summaries->lasting_times(
        {plan_.selection.sensors, plan_.selection.columns, whole_summaries(settings, times)}, resources_.stop);
  }
  if (times.first == kMinTime) {
    const auto step = summarized.empty() ? outermost(false) : std::nullopt;
    if (!step && summarized.empty()) return TimeRange::none();
    times.first = step ? std::ranges::min(step->chunk.times) : summarized.first;
  }
  if (times.last == kMaxTime) {
    const auto step = outermost(true);
    if (!step && summarized.empty()) return TimeRange::none();
    times.last = step ? std::ranges::max(step->chunk.times) : summary_start(settings, summarized.last);
  }
  return times;
}

const SummaryView* Source::usable_summaries() const {
  const auto takes_summaries = [](const Output& output) { return output.aggregate.summary_parts.has_value(); };
  const bool can_use = plan_.aggregation && !plan_.predicate &&
                       std::ranges::all_of(plan_.selection.columns, is_stored) &&
                       std::ranges::all_of(plan_.aggregation->outputs, takes_summaries);
  return can_use ? view_->summaries() : nullptr;
}

void Source::require_readings() const {
  const std::optional<SummarySettings>& settings = view_->settings().summary;
  if (!(plan_.aggregation || plan_.needs_all_readings) || !settings || view_->summaries() == nullptr) return;
  const bool cuts_holds = feeds(Aggregate::Input::Holds) && plan_.fill.limit.value_or(kMaxTime) < settings->every;
  if (usable_summaries() != nullptr && !has_conditions() && !cuts_holds) return;
  Selection wanted{plan_.selection.sensors, plan_.selection.columns, whole_summaries(settings, plan_.selection.times)};
  if (!std::ranges::all_of(wanted.columns, is_stored)) wanted.columns = view_->columns_of(wanted.sensors);
  std::erase_if(wanted.columns, std::not_fn(is_stored));
  const TimeRange summarized = view_->summaries()->lasting_times(wanted, resources_.stop);
  if (summarized.empty()) return;
  wanted.times = {summarized.first, kMaxTime};
  const Time first_reading = view_->summaries()->lasting_times(wanted, resources_.stop).last + 1;
  std::string_view reason =
      "they serve only count, min, max, sum, mean, stddev, first, last, increase, integral, twmean and duration, with "
      "no filter or derived column";
  if (cuts_holds) reason = "they are wider than this fill_limit";
  if (!plan_.aggregation) reason = "this needs each reading";
  fail(Fault::Invalid, "only summaries are left of the older readings, and {}; it would work from={}", reason,
       format_time(first_reading));
}

std::optional<SummaryRequest> Source::summary_request(const std::vector<uint32_t>& sensors, TimeRange times,
                                                      bool of_rises) const {
  const SummaryView* const summaries = usable_summaries();
  if (summaries == nullptr || times.empty()) return std::nullopt;
  SummaryParts parts;
  for (const Output& output : plan_.aggregation->outputs) parts.add(*output.aggregate.summary_parts);
  parts.rise = false;
  if (of_rises) parts = {.rise = true};
  SummaryRequest request{.selection = selection(sensors, times, plan_.shown_columns),
                         .buckets = plan_.aggregation->buckets,
                         .parts = parts,
                         .longest_hold = parts.area ? plan_.fill.limit : std::nullopt,
                         .filters = plan_.filters,
                         .stop = resources_.stop};
  request.tested_columns.assign(plan_.selection.columns.begin() + plan_.shown_columns, plan_.selection.columns.end());
  // Holds end at the present.
  if (parts.area) request.quick_times.last = shifted(resources_.now, -1);
  if (plan_.via || parts.own_time) request.quick_times = TimeRange::none();
  return summaries->may_have_any(request) ? std::optional(std::move(request)) : std::nullopt;
}

Chunk Source::meter_levels(const std::vector<uint32_t>& sensors, TimeRange times) const {
  const bool are_stored = !has_conditions() && std::ranges::all_of(plan_.selection.columns, is_stored);
  if (!are_stored || sensors.empty() || view_->summaries() == nullptr) return {};
  Chunk levels = view_->summaries()->meter_levels(selection(sensors, times, plan_.shown_columns), resources_.stop);
  rename_sensors(levels, sensors);
  return levels;
}

Selection Source::selection(std::span<const uint32_t> sensors, TimeRange times, size_t columns) const {
  const Selection& all = plan_.selection;
  Selection part{std::vector<SensorId>(sensors.size()), {all.columns.data(), all.columns.data() + columns}, times};
  std::ranges::transform(sensors, part.sensors.begin(), [&](uint32_t place) { return all.sensors[place]; });
  return part;
}

void Source::apply_conditions(Chunk& chunk, FailedRows failed) const {
  if (!has_conditions() && plan_.shown_columns == plan_.selection.columns.size()) return;
  Buffer<uint8_t> keep = passing_rows(chunk, plan_.filters);
  if (plan_.predicate && !chunk.empty()) plan_.predicate(chunk, keep);
  std::erase_if(chunk.columns, [&](const Column& column) { return column.position >= plan_.shown_columns; });
  if (failed == FailedRows::Dropped) {
    chunk.keep_rows(keep);
  } else {
    for (Column& column : chunk.columns) {
      for (size_t cell = 0; cell < column.size(); ++cell) {
        if (keep[column.rows[cell]] == 0) column.types[cell] = ValueType::Null;
      }
    }
  }
  chunk.drop_empty_rows();
}

}  // namespace weft
