#include "store/view/edges.hpp"

#include "store/model/nearest_cells.hpp"
#include "store/model/positions.hpp"
#include "store/model/stretches.hpp"

namespace weft {
namespace {

/// Those of the selection's that the table has.
std::vector<Series> series_in(const Selection& selection, const TableState& table) {
  const ColumnSet selected = ColumnSet::of(selection.columns);
  const Positions<ColumnId> columns(selection.columns);
  std::vector<Series> series;
  for (uint32_t sensor = 0; sensor < selection.sensors.size(); ++sensor) {
    table.columns_of(selection.sensors[sensor]).shared_with(selected).for_each([&](ColumnId column) {
      series.emplace_back(sensor, columns.of(column));
    });
  }
  return series;
}

std::vector<uint32_t> positions_above_zero(std::span<const int64_t> counts) {
  std::vector<uint32_t> positions;
  for (uint32_t position = 0; position < counts.size(); ++position) {
    if (counts[position] > 0) positions.push_back(position);
  }
  return positions;
}

}  // namespace

WantedCells::WantedCells(const EdgeRequest& request, const TableState& table)
    : selection_(request.selection),
      table_(table),
      by_sensor_(selection_.sensors.size()),
      by_column_(selection_.columns.size()) {
  for (const auto& [sensor, column] : series_in(selection_, table)) {
    by_sensor_[sensor] += request.versions;
    by_column_[column] += request.versions;
  }
}

WantedCells::Lacking WantedCells::lacking_in(const Chunk& found) const {
  std::vector<int64_t> by_sensor = by_sensor_;
  std::vector<int64_t> by_column = by_column_;
  for (const Column& column : found.columns) {
    for_each_sensor(found, column, [&](uint32_t sensor, size_t first, size_t end) {
      // Expired cells may turn up in a column that the sensor no longer has.
      if (!table_.has_column(selection_.sensors[sensor], selection_.columns[column.position])) return;
      by_sensor[sensor] -= static_cast<int64_t>(end - first);
      by_column[column.position] -= static_cast<int64_t>(end - first);
    });
  }
  return {positions_above_zero(by_sensor), positions_above_zero(by_column)};
}

size_t text_bytes_of(const Chunk& chunk) {
  size_t bytes = 0;
  for (const Column& column : chunk.columns) bytes += column.strings.size();
  return bytes;
}

void drop_text(Chunk& chunk) {
  for (Column& column : chunk.columns) {
    for (size_t cell = 0; cell < column.size() && !column.strings.empty(); ++cell) {
      if (column.types[cell] == ValueType::String) column.bits[cell] = 0;
    }
    column.strings = {};
  }
}

void keep_edge(Chunk& chunk, EdgeRequest::End end, uint32_t versions) {
  for (Column& column : chunk.columns) {
    Column kept{.position = column.position};
    for_each_sensor(chunk, column, [&](uint32_t /*sensor*/, size_t first, size_t last) {
      const size_t count = std::min<size_t>(versions, last - first);
      const size_t start = end == EdgeRequest::End::Newest ? last - count : first;
      const size_t kept_before = kept.size();
      kept.resize(kept_before + count);
      std::copy_n(&column.rows[start], count, &kept.rows[kept_before]);
      std::copy_n(&column.types[start], count, &kept.types[kept_before]);
      std::copy_n(&column.bits[start], count, &kept.bits[kept_before]);
    });
    for (size_t cell = 0; !column.strings.empty() && cell < kept.size(); ++cell) {
      if (kept.types[cell] != ValueType::String) continue;
      kept.bits[cell] = store_text(kept.strings, stored_text(column.strings, kept.bits[cell]));
    }
    column = std::move(kept);
  }
  chunk.drop_empty_rows();
}

Chunk search_edge(const EdgeRequest& request, const TableState& table, MemoryPool& memory, size_t most_text_bytes,
                  const std::function<std::unique_ptr<Scan>(ScanRequest)>& scan) {
  const Selection& selection = request.selection;
  const bool newest = request.end == EdgeRequest::End::Newest;
  const std::vector<Series> series = series_in(selection, table);
  Reservation found_memory(memory);
  size_t text_bytes = 0;
  NearestCells search{.series = series, .times = selection.times, .newest = newest, .count = request.versions};
  search.on_found = [&](const Chunk& found) {
    text_bytes += text_bytes_of(found);
    if (text_bytes > most_text_bytes) fail(Fault::TooLarge, "these cells have too much text");
    found_memory.resize(found_memory.bytes() + 2 * found.size_bytes(), "ask for fewer versions or columns");
  };
  return search.find([&](const NearestCells::Rest& rest) {
    ScanRequest part{.selection = {{}, {}, rest.times},
                     .order = KeyOrder::ByTime,
                     .descending = newest,
                     .may_split_rows = true,
                     .stop = request.stop};
    for (const uint32_t position : rest.sensors) part.selection.sensors.push_back(selection.sensors[position]);
    for (const uint32_t position : rest.columns) part.selection.columns.push_back(selection.columns[position]);
    return [&request, &rest, steps = std::shared_ptr<Scan>(scan(std::move(part)))]() -> std::optional<Chunk> {
      std::optional<ScanStep> step = steps->next();
      if (!step) return std::nullopt;
      if (!request.needs_text) drop_text(step->chunk);
      for (uint32_t& sensor : step->chunk.sensors) sensor = rest.sensors[sensor];
      for (Column& column : step->chunk.columns) column.position = rest.columns[column.position];
      return std::move(step->chunk);
    };
  });
}

}  // namespace weft
