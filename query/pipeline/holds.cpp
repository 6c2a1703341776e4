#include "query/pipeline/holds.hpp"

#include <algorithm>

#include "store/model/stretches.hpp"

namespace weft {

using End = EdgeRequest::End;

Holds::Holds(Source& source, BucketTable& table, const std::vector<uint32_t>& sensors, TimeRange times)
    : source_(source),
      table_(table),
      sensors_(sensors),
      times_(times),
      past_(times.intersection({kMinTime, shifted(source.resources().now, -1)})),
      limit_(source.plan().fill.limit) {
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
        const Time time = chunk.times[column.rows[cell]];
        release(series, held, shifted(time, -1));
        held = {time, column.types[cell], column.bits[cell]};
      }
    });
  }
}

void Holds::finish() {
  const Chunk later = source_.edge(sensors_, beyond(times_, End::Oldest), End::Newest);
  for (const Column& column : later.columns) {
    for (const uint32_t row : column.rows) {
      const auto found = held_.find({later.sensors[row], column.id});
      if (found != held_.end()) release_once(later.sensors[row], column.id, std::exchange(found->second, {}), kMaxTime);
    }
  }
  for (const auto& [series, held] : held_) {
    release_once(series.first, series.second, held, source_.plan().aggregation->buckets.of(held.since).last);
  }
}

inline void Holds::release(Series& series, const Held& held, Time last) {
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

void Holds::release_once(uint32_t sensor, uint32_t column, const Held& held, Time last) {
  Series series{sensor, column};
  release(series, held, last);
}

}  // namespace weft
