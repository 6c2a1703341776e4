#include "store/view/tombstone.hpp"

#include <algorithm>

namespace weft {
namespace {

struct Rows {
  uint32_t begin;
  uint32_t end;
};

void add_rows_in(const Chunk& chunk, Rows run, TimeRange times, std::vector<Rows>& hidden) {
  const auto all = chunk.times.begin();
  const auto begin = std::lower_bound(all + run.begin, all + run.end, times.first);
  const auto end = std::upper_bound(begin, all + run.end, times.last);
  if (begin != end) hidden.push_back({static_cast<uint32_t>(begin - all), static_cast<uint32_t>(end - all)});
}

/// Goes through the spans or through the chunk's sensors, whichever are fewer.
std::vector<Rows> hidden_rows(const Tombstone& tombstone, const PlacedSelection& selection, const Chunk& chunk) {
  std::vector<Rows> hidden;
  const size_t most_sensors = std::min<size_t>(chunk.size(), chunk.sensors.back() - chunk.sensors.front() + 1);
  if (!tombstone.spans.empty() && tombstone.spans.size() <= most_sensors) {
    for (const Tombstone::Span& span : tombstone.spans) {
      const auto run = std::ranges::equal_range(chunk.sensors, selection.sensor_places.of(span.sensor));
      const uint32_t begin = run.begin() - chunk.sensors.begin();
      add_rows_in(chunk, {begin, static_cast<uint32_t>(begin + run.size())}, span.times, hidden);
    }
    return hidden;
  }
  for (Rows run{0, 0}; run.end < chunk.size();) {
    run = {run.end, static_cast<uint32_t>(chunk.end_of_sensor(run.end))};
    if (tombstone.spans.empty()) add_rows_in(chunk, run, tombstone.times, hidden);
    const SensorId sensor = selection.sensors[chunk.sensors[run.begin]];
    auto span =
        std::ranges::lower_bound(tombstone.spans, std::pair(sensor, chunk.times[run.begin]), {},
                                 [](const Tombstone::Span& each) { return std::pair(each.sensor, each.times.last); });
    for (; span != tombstone.spans.end() && span->sensor == sensor && span->times.first <= chunk.times[run.end - 1];
         ++span) {
      add_rows_in(chunk, run, span->times, hidden);
    }
  }
  return hidden;
}

void remove_cells(Column& column, std::vector<Rows>& hidden) {
  std::ranges::sort(hidden, {}, &Rows::begin);
  auto range = hidden.begin();
  size_t kept = std::ranges::lower_bound(column.rows, range->begin) - column.rows.begin();
  for (size_t cell = kept; cell < column.size(); ++cell) {
    const uint32_t row = column.rows[cell];
    while (range != hidden.end() && range->end <= row) ++range;
    if (range != hidden.end() && range->begin <= row) continue;
    column.rows[kept] = row;
    column.types[kept] = column.types[cell];
    column.bits[kept++] = column.bits[cell];
  }
  column.resize(kept);
}

}  // namespace

void Tombstone::sort_spans() {
  std::ranges::sort(spans, {}, [](const Span& span) { return std::pair(span.sensor, span.times.first); });
}

void bury(std::span<const Tombstone* const> tombstones, const PlacedSelection& selection, Chunk& chunk) {
  if (chunk.empty()) return;
  std::vector<std::vector<Rows>> by_column(tombstones.empty() ? 0 : chunk.columns.size());
  for (const Tombstone* tombstone : tombstones) {
    const std::vector<Rows> hidden = hidden_rows(*tombstone, selection, chunk);
    if (hidden.empty()) continue;
    for (const ColumnId id : tombstone->columns) {
      if (const Column* column = chunk.find(selection.column_places.of(id))) {
        std::vector<Rows>& ranges = by_column[column - chunk.columns.data()];
        ranges.insert(ranges.end(), hidden.begin(), hidden.end());
      }
    }
  }
  for (size_t column = 0; column < by_column.size(); ++column) {
    if (!by_column[column].empty()) remove_cells(chunk.columns[column], by_column[column]);
  }
  chunk.drop_empty_rows();
}

}  // namespace weft
