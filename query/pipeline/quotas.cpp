#include "query/pipeline/quotas.hpp"

#include <algorithm>

#include "store/model/stretches.hpp"

namespace weft {

Quotas::Quotas(std::span<const Series> series, uint32_t count, EdgeRequest::End end, bool numbers_only)
    : end_(end), numbers_only_(numbers_only) {
  open_.reserve(series.size());
  for (const Series& each : series) open_.emplace(each, Quota{count});
}

std::vector<uint32_t> Quotas::sensors() const {
  std::vector<uint32_t> sensors;
  for (const auto& [series, quota] : open_) sensors.push_back(series.first);
  std::ranges::sort(sensors);
  sensors.erase(std::unique(sensors.begin(), sensors.end()), sensors.end());
  return sensors;
}

Chunk Quotas::take(const Chunk& chunk) {
  const bool backward = end_ == EdgeRequest::End::Newest;
  Chunk taken{chunk.sensors, chunk.times, {}};
  std::vector<size_t> cells;
  for (const Column& column : chunk.columns) {
    Column kept{.position = column.position};
    for_each_sensor(chunk, column, [&](uint32_t sensor, size_t first, size_t end) {
      const auto found = open_.find({sensor, column.position});
      if (found == open_.end()) return;
      Quota& quota = found->second;
      cells.clear();
      for (size_t step = 0; step < end - first && cells.size() < quota.wanted; ++step) {
        const size_t cell = backward ? end - 1 - step : first + step;
        const Time time = chunk.times[column.rows[cell]];
        if (quota.taken.contains(time) || (numbers_only_ && column.types[cell] == ValueType::String)) continue;
        quota.taken.extend({time, time});
        cells.push_back(cell);
      }
      if (backward) std::ranges::reverse(cells);
      for (const size_t cell : cells) {
        // A merge would drop a blanked cell. Text ends a hold just as well.
        kept.append(column.rows[cell],
                    column.types[cell] == ValueType::Null ? Value::of_string("") : column.value(cell));
      }
      quota.wanted -= cells.size();
      if (quota.wanted == 0) open_.erase(found);
    });
    if (kept.size() != 0) taken.columns.push_back(std::move(kept));
  }
  taken.drop_empty_rows();
  taken.sensors.shrink_to_fit();
  taken.times.shrink_to_fit();
  return taken;
}

}  // namespace weft
