#include "query/pipeline/holds.hpp"

#include <algorithm>

#include "query/pipeline/sensor_runs.hpp"

namespace weft {

using End = EdgeRequest::End;

Holds::Holds(Source& source, BucketTable& table, const std::vector<uint32_t>& sensors, TimeRange times)
    : source_(source), table_(table), sensors_(sensors), times_(times) {
  TimeRange earlier = beyond(times, End::Newest);
  if (const auto limit = source.plan().fill.limit)
    earlier.first = std::max(earlier.first, shifted(times.first, -*limit));
  add(source.nearest(sensors, earlier, End::Newest, 1, FailedRows::Blanked));
}

void Holds::add(const Chunk& chunk) {
  for (const Column& column : chunk.columns) {
    if (!table_.feeds(column.id, Aggregate::Input::Holds)) continue;
    for_each_sensor(chunk, column, [&](uint32_t sensor, size_t first, size_t end) {
      Held& held = held_[{sensor, column.id}];
      for (size_t cell = first; cell < end; ++cell) {
        const Time time = chunk.times[column.rows[cell]];
        release(sensor, column.id, held, shifted(time, -1));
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
      if (found != held_.end()) release(later.sensors[row], column.id, std::exchange(found->second, {}), kMaxTime);
    }
  }
  for (const auto& [series, held] : held_) {
    release(series.first, series.second, held, source_.plan().aggregation->buckets.of(held.since).last);
  }
}

void Holds::release(uint32_t sensor, uint32_t column, const Held& held, Time last) {
  const Value value{held.type, held.bits, {}};
  if (!value.is_number()) return;
  last = std::min(last, shifted(source_.resources().now, -1));
  if (const auto limit = source_.plan().fill.limit) last = std::min(last, shifted(held.since, *limit - 1));
  table_.add_hold(sensor, column, times_.intersection({held.since, last}), value.to_long_double());
}

}  // namespace weft
