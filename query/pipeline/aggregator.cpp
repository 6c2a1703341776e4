#include "query/pipeline/aggregator.hpp"

#include <algorithm>

namespace weft {
namespace {

using End = EdgeRequest::End;
using Input = Aggregate::Input;

constexpr size_t kRowBytes = 64;
constexpr size_t kOutputBytes = 160;

size_t row_bytes(size_t outputs) { return kRowBytes + outputs * kOutputBytes; }

/// What the table will take once its slots are filled, unless its aggregates keep every value.
size_t expected_bytes(const BucketTable& table) {
  return table.slots() * kRowBytes + table.live_outputs() * kOutputBytes;
}

}  // namespace

// A fill gives every row every column.
Aggregator::Aggregator(Source& source)
    : source_(source),
      sparse_widths_(source.plan().fill.kind == Fill::Kind::None ? source.sparse_widths()
                                                                 : std::span<const uint32_t>()),
      width_(mean_width(source.groups())),
      room_(*source.resources().memory) {}

size_t Aggregator::max_rows() const {
  return std::max<size_t>(1, source_.stage_bytes() / row_bytes(count_outputs(source_.plan(), width_)));
}

size_t Aggregator::mean_width(std::span<const uint32_t> groups) const {
  if (sparse_widths_.empty()) return source_.plan().shown_columns;
  size_t series = 0;
  for (const uint32_t group : groups) series += sparse_widths_[group];
  return std::max<size_t>(1, (series + groups.size() - 1) / groups.size());
}

/// A held value fills any number of buckets in one step, so a slice of unusually wide groups is refused beforehand.
bool Aggregator::holds_would_overflow(const Slice& slice) const {
  if (sparse_widths_.empty() || !source_.feeds(Input::Holds)) return false;
  const size_t bucket_bytes = slice.groups.size() * row_bytes(count_outputs(source_.plan(), mean_width(slice.groups)));
  return source_.plan().aggregation->buckets.count_in(slice.times) * static_cast<double>(bucket_bytes) >
         2 * static_cast<double>(source_.stage_bytes());
}

std::optional<Chunk> Aggregator::aggregate(const Slice& slice, bool divisible) {
  source_.throw_if_stopped();
  room_.force_resize(0);
  if (divisible && holds_would_overflow(slice)) return std::nullopt;
  BucketTable table(source_, slice.groups, sparse_widths_);
  const TimeRange times = slice.times.intersection(source_.plan().selection.times);
  const std::vector<uint32_t> sensors = source_.sensors_of(slice.groups);
  if (edges_suffice(times) && source_.count_series(sensors) <= max_rows() * width_) {
    for (const End end : {End::Oldest, End::Newest}) {
      if (!source_.feeds(end == End::Oldest ? Input::Oldest : Input::Newest)) continue;
      const Chunk cells = source_.edge(sensors, times, end);
      table.locate(cells);
      if (divisible && expected_bytes(table) > source_.stage_bytes()) return std::nullopt;
      table.add_located(cells);
    }
  } else if (!add_readings(table, slice, divisible)) {
    return std::nullopt;
  }
  if (!reserve(table.size_bytes(), 0, divisible)) return std::nullopt;
  used_bytes_ = std::max(room_.bytes(), expected_bytes(table));
  return table.finish();
}

bool Aggregator::edges_suffice(TimeRange times) const {
  const Plan& plan = source_.plan();
  const auto picks = [](const Output& output) {
    return output.aggregate.input == Input::Oldest || output.aggregate.input == Input::Newest;
  };
  return !plan.via && !source_.has_conditions() && times.first >= first_reading_time(source_.view()->settings()) &&
         plan.aggregation->buckets.of(times.first).contains(times) &&
         std::ranges::all_of(plan.aggregation->outputs, picks);
}

bool Aggregator::add_readings(BucketTable& table, const Slice& slice, bool divisible) {
  const TimeRange times = slice.times.intersection(source_.plan().selection.times);
  const std::vector<uint32_t> sensors = source_.sensors_of(slice.groups);
  const size_t series_bytes = (source_.feeds(Input::Steps) ? Meters::kSeriesBytes : 0) +
                              (source_.feeds(Input::Changes) ? Changes::kSeriesBytes : 0);
  const auto batches = series_bytes != 0 ? source_.batches(sensors, series_bytes) : std::vector(1, sensors);
  const bool continues = batches.size() == 1 && slice.has_groups_of(last_slice_) &&
                         beyond(last_slice_.times, End::Oldest).first == slice.times.first;
  last_slice_ = {};
  const auto may_go_on = [&](size_t followed_bytes) {
    return (!divisible || expected_bytes(table) <= source_.stage_bytes()) &&
           reserve(table.size_bytes(), followed_bytes, divisible);
  };
  for (const std::vector<uint32_t>& batch : batches) {
    if (!continues) standing_ = {};
    if (!TableFeeder(source_, table, batch, times, standing_, may_go_on).feed()) return false;
  }
  last_slice_ = slice;
  return true;
}

bool Aggregator::reserve(size_t table_bytes, size_t series_bytes, bool divisible) {
  const size_t bytes = table_bytes + series_bytes;
  // Fewer buckets would not make the series take less, so they have room of their own.
  if (divisible)
    return table_bytes <= source_.stage_bytes() && bytes <= 2 * source_.stage_bytes() && room_.try_resize(bytes);
  room_.resize(bytes, "one bucket holds too much: use a smaller every=, smaller groups or fewer columns");
  return true;
}

Chunk aggregate_neighbours(const Source& source, std::span<const uint32_t> groups, const Chunk& readings) {
  BucketTable table(source, groups);
  table.locate(readings);
  table.add_located(readings);
  return table.finish();
}

}  // namespace weft
