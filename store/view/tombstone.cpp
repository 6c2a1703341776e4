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

std::span<const Tombstone::Span> spans_over(const Tombstone& tombstone, SensorId sensor, TimeRange times) {
  const auto first =
      std::ranges::lower_bound(tombstone.spans, std::pair(sensor, times.first), {},
                               [](const Tombstone::Span& each) { return std::pair(each.sensor, each.times.last); });
  auto end = first;
  while (end != tombstone.spans.end() && end->sensor == sensor && end->times.first <= times.last) ++end;
  return {first, end};
}

/// Goes through the spans or through the chunk's sensors, whichever are fewer.
std::vector<Rows> hidden_rows(const Tombstone& tombstone, const IndexedSelection& selection, const Chunk& chunk) {
  std::vector<Rows> hidden;
  const size_t most_sensors = std::min<size_t>(chunk.size(), chunk.sensors.back() - chunk.sensors.front() + 1);
  if (!tombstone.spans.empty() && tombstone.spans.size() <= most_sensors) {
    for (const Tombstone::Span& span : tombstone.spans) {
      const auto run = std::ranges::equal_range(chunk.sensors, selection.sensor_positions.of(span.sensor));
      const uint32_t begin = run.begin() - chunk.sensors.begin();
      add_rows_in(chunk, {begin, static_cast<uint32_t>(begin + run.size())}, span.times, hidden);
    }
    return hidden;
  }
  for (Rows run{0, 0}; run.end < chunk.size();) {
    run = {run.end, static_cast<uint32_t>(chunk.end_of_sensor(run.end))};
    if (tombstone.spans.empty()) add_rows_in(chunk, run, tombstone.times, hidden);
    const SensorId sensor = selection.sensors[chunk.sensors[run.begin]];
    for (const Tombstone::Span& span :
         spans_over(tombstone, sensor, {chunk.times[run.begin], chunk.times[run.end - 1]}))
      add_rows_in(chunk, run, span.times, hidden);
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
  spans.shrink_to_fit();
}

size_t Tombstone::size_bytes() const {
  constexpr size_t kAllocationBytes = 96;
  return sizeof *this + kAllocationBytes + columns.capacity() * sizeof(ColumnId) + spans.capacity() * sizeof(Span);
}

size_t size_bytes(const Tombstones& tombstones) {
  size_t bytes = 0;
  for (const auto& tombstone : tombstones) bytes += tombstone->size_bytes();
  return bytes;
}

bool hide_all(std::span<const Tombstone* const> tombstones, const TableState& table, std::span<const SensorId> sensors,
              const ColumnSet& columns, TimeRange times) {
  struct Cover {
    TimeRange times;
    const ColumnSet* columns;
  };
  std::vector<ColumnSet> columns_by_tombstone;
  for (const Tombstone* tombstone : tombstones) columns_by_tombstone.push_back(ColumnSet::of(tombstone->columns));
  std::vector<Cover> covers;
  const auto is_covered = [&](ColumnId column) {
    Time uncovered = times.first;
    for (const Cover& cover : covers) {
      if (!cover.columns->contains(column) || !cover.times.contains(uncovered)) continue;
      if (cover.times.last >= times.last) return true;
      uncovered = cover.times.last + 1;
    }
    return false;
  };
  return std::ranges::all_of(sensors, [&](SensorId sensor) {
    covers.clear();
    for (size_t each = 0; each < tombstones.size(); ++each) {
      if (tombstones[each]->spans.empty()) covers.push_back({tombstones[each]->times, &columns_by_tombstone[each]});
      for (const Tombstone::Span& span : spans_over(*tombstones[each], sensor, times))
        covers.push_back({span.times, &columns_by_tombstone[each]});
    }
    std::ranges::sort(covers, {}, [](const Cover& cover) { return cover.times.first; });
    return std::ranges::all_of(table.columns_of(sensor).shared_with(columns).list(), is_covered);
  });
}

void apply_tombstones(std::span<const Tombstone* const> tombstones, const IndexedSelection& selection, Chunk& chunk) {
  if (chunk.empty()) return;
  std::vector<std::vector<Rows>> by_column(tombstones.empty() ? 0 : chunk.columns.size());
  for (const Tombstone* tombstone : tombstones) {
    std::vector<Rows> hidden = hidden_rows(*tombstone, selection, chunk);
    if (hidden.empty()) continue;
    std::ranges::sort(hidden, {}, &Rows::begin);
    for (const ColumnId id : tombstone->columns) {
      const Column* const column = chunk.find(selection.column_positions.of(id));
      if (column == nullptr || column->size() == 0) continue;
      // Only the rows that the column spans, or sensors with a column each would cost their number squared.
      const auto first = std::ranges::upper_bound(hidden, column->rows.front(), {}, &Rows::end);
      const auto end = std::ranges::upper_bound(first, hidden.end(), column->rows.back(), {}, &Rows::begin);
      std::vector<Rows>& ranges = by_column[column - chunk.columns.data()];
      ranges.insert(ranges.end(), first, end);
    }
  }
  for (size_t column = 0; column < by_column.size(); ++column) {
    if (!by_column[column].empty()) remove_cells(chunk.columns[column], by_column[column]);
  }
  chunk.drop_empty_rows();
}

}  // namespace weft
