#include "query/pipeline/holds.hpp"

#include <algorithm>

#include <boost/unordered/unordered_flat_set.hpp>

#include "store/model/stretches.hpp"

namespace weft {

using End = EdgeRequest::End;

Holds::Holds(Source& source, BucketTable& table, const std::vector<uint32_t>& sensors, TimeRange times,
             std::optional<Holding> holding)
    : source_(source),
      table_(table),
      sensors_(sensors),
      times_(times),
      past_(times.intersection({kMinTime, shifted(source.resources().now, -1)})),
      limit_(source.plan().fill.limit) {
  if (holding) {
    held_ = std::move(*holding);
    return;
  }
  TimeRange earlier = beyond(times, End::Newest);
  if (limit_) earlier.first = std::max(earlier.first, shifted(times.first, -*limit_));
  add(source.nearest(sensors, earlier, End::Newest, 1, FailedRows::Blanked));
}

void Holds::add(const Chunk& chunk) {
  for (const Column& column : chunk.columns) {
    if (!table_.feeds(column.id, Aggregate::Input::Holds)) continue;
    for_each_sensor(chunk, column, [&](uint32_t sensor, size_t first, size_t end) {
      Held& held = held_[{sensor, column.id}];
      Series series{sensor, column.id};
      for (size_t cell = first; cell < end; ++cell) {
        release(series, held, shifted(chunk.times[column.rows[cell]], -1));
        cell = add_plain_holds(series, chunk, column, cell, end);
        held = {chunk.times[column.rows[cell]], column.types[cell], column.bits[cell]};
      }
    });
  }
}

/// Most holds lie in the same bucket as the one before, and nothing cuts them short. Adds those of the cells from
/// `cell` on, with the sum in registers, and returns the first cell whose hold it did not add.
size_t Holds::add_plain_holds(const Series& series, const Chunk& chunk, const Column& column, size_t cell,
                              size_t end) const {
  const TimeRange plain = series.bucket.intersection(past_);
  Time since = chunk.times[column.rows[cell]];
  if (!plain.contains(since)) return cell;
  const Duration longest = limit_.value_or(kMaxTime);
  HeldArea area = *series.area;
  for (; cell + 1 < end; ++cell) {
    const Time until = chunk.times[column.rows[cell + 1]];
    const Value value{column.types[cell], column.bits[cell], {}};
    if (!value.is_number() || until - 1 > plain.last || until > shifted(since, longest)) break;
    area.hold(value.to_long_double(), until - since);
    since = until;
  }
  *series.area = area;
  return cell;
}

Holds::Holding Holds::finish() {
  boost::unordered_flat_set<Holding::key_type> read_later;
  const Chunk later = source_.edge(sensors_, beyond(times_, End::Oldest), End::Newest);
  for (const Column& column : later.columns) {
    for (const uint32_t row : column.rows) read_later.emplace(later.sensors[row], column.id);
  }
  for (const auto& [key, held] : held_) {
    Series series{key.first, key.second};
    release(series, held, read_later.contains(key) ? kMaxTime : table_.bucket_of(held.since).last);
  }
  return std::move(held_);
}

void Holds::release(Series& series, const Held& held, Time last) {
  const Value value{held.type, held.bits, {}};
  if (!value.is_number()) return;
  if (limit_) last = std::min(last, shifted(held.since, *limit_ - 1));
  // `past_` ends before the end of time, so nothing here overflows.
  for (TimeRange left = past_.intersection({held.since, last}); !left.empty();) {
    if (!series.bucket.contains(left.first)) {
      series.bucket = table_.bucket_of(left.first);
      series.area = &table_.held_area(series.sensor, series.column, series.bucket.first);
    }
    const Time end = std::min(series.bucket.last, left.last) + 1;
    series.area->hold(value.to_long_double(), static_cast<uint64_t>(end) - static_cast<uint64_t>(left.first));
    left.first = end;
  }
}

}  // namespace weft
