#include "query/pipeline/neighbours.hpp"

#include <algorithm>

#include "query/pipeline/aggregator.hpp"
#include "query/pipeline/traversal.hpp"
#include "store/model/stretches.hpp"

namespace weft {

using End = EdgeRequest::End;

Neighbours::Neighbours(Source& source, End end, TimeRange whole)
    : source_(source),
      end_(end),
      whole_(whole),
      ahead_(source.plan().descending == (end == End::Newest)),
      columns_(source.plan().result_columns()),
      room_(*source.resources().memory) {}

void Neighbours::move_to(const Slice& slice) {
  const bool same_groups = slice.has_groups_of(slice_);
  slice_ = slice;
  const TimeRange further = whole_.intersection(beyond(slice.times, end_));
  if (!same_groups) forget_all();
  for (Series& series : series_) {
    if (ahead_ && series.found == Found::InRange && !further.contains(series.cell.time())) series = {};
  }
  std::vector<uint32_t> groups = unknown_among(slice.groups);
  if (!further.empty()) {
    if (!same_groups) skip_absent_columns(groups);
    groups = unknown_among(groups);
    search_range(groups, further);
  }
  if (!groups.empty()) search_outside(groups);
  for (Series& series : series_) {
    if (series.found == Found::NotYet) series.found = Found::OutsideOrNever;
  }
}

void Neighbours::pass(const Chunk& chunk) {
  if (!ahead_) take(chunk, Found::InRange, true);
}

void Neighbours::forget_all() {
  const size_t count = slice_.groups.size() * columns_;
  room_.resize(count * sizeof(Series), "fill fewer sensors or columns at once");
  series_.assign(count, {});
  for (uint32_t column = 0; column < columns_; ++column) {
    if (source_.plan().when_empty(column) == Aggregate::WhenEmpty::AnyFill) continue;
    for (const uint32_t group : slice_.groups) series_[place(group, column)].found = Found::OutsideOrNever;
  }
}

void Neighbours::skip_absent_columns(std::span<const uint32_t> groups) {
  for (const uint32_t group : groups) {
    std::vector<bool> has(source_.plan().shown_columns);
    for (const uint32_t column : source_.columns_of(source_.sensors_of({&group, 1}))) has[column] = true;
    for (uint32_t column = 0; column < columns_; ++column) {
      if (!has[source_.plan().source_of(column)]) series_[place(group, column)].found = Found::OutsideOrNever;
    }
  }
}

std::vector<uint32_t> Neighbours::unknown_among(std::span<const uint32_t> groups) const {
  std::vector<uint32_t> unknown;
  std::ranges::copy_if(groups, std::back_inserter(unknown), [&](uint32_t group) {
    return std::ranges::any_of(std::span(series_).subspan(place(group, 0), columns_),
                               [](const Series& series) { return series.found == Found::NotYet; });
  });
  return unknown;
}

/// Leaves in `groups` those for which something is still unknown.
void Neighbours::search_range(std::vector<uint32_t>& groups, TimeRange times) {
  const bool backward = end_ == End::Newest;
  while (!groups.empty()) {
    const std::vector<uint32_t> searched = groups;
    const auto walk = traverse(
        source_,
        {.slices = {{searched, times}}, .descending = backward, .dense = source_.feeds(Aggregate::Input::Holds)});
    // A long search for a silent few starts afresh without the rest.
    while (groups.size() * 2 > searched.size()) {
      const std::optional<Part> part = walk->next();
      if (!part) return;
      if (part->chunk.empty()) continue;
      take(part->chunk, Found::InRange, false);
      groups = unknown_among(groups);
      const auto [first, last] = std::ranges::minmax(part->chunk.times);
      times = source_.whole_buckets(backward ? TimeRange{times.first, first} : TimeRange{last, times.last});
    }
  }
}

void Neighbours::search_outside(std::span<const uint32_t> groups) {
  const Plan& plan = source_.plan();
  TimeRange outside = beyond(plan.selection.times, end_);
  if (const auto limit = plan.fill.limit) {
    outside =
        outside.intersection(source_.whole_buckets({shifted(whole_.first, -*limit), shifted(whole_.last, *limit)}));
  }
  const Chunk readings = source_.nearest(source_.sensors_of(groups), outside, end_);
  take(plan.aggregation ? aggregate_neighbours(source_, groups, readings) : readings, Found::OutsideOrNever, false);
}

void Neighbours::take(const Chunk& chunk, Found found, bool replace) {
  for (const Column& column : chunk.columns) {
    for_each_sensor(chunk, column, [&](uint32_t group, size_t first, size_t end) {
      Series& series = series_[place(group, column.position)];
      if (series.found != Found::NotYet && !replace) return;
      const size_t cell = end_ == End::Newest ? end - 1 : first;
      series.cell.keep(chunk.times[column.rows[cell]], column.value(cell));
      series.found = found;
    });
  }
}

}  // namespace weft
