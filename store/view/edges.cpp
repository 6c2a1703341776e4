#include "store/view/edges.hpp"

#include "store/model/positions.hpp"
#include "store/model/stretches.hpp"

namespace weft {
namespace {

Chunk merged(Chunk first, Chunk second) {
  std::vector<Chunk> both;
  both.push_back(std::move(first));
  both.push_back(std::move(second));
  return merge_chunks(std::move(both));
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
  const ColumnSet selected = ColumnSet::of(selection_.columns);
  const Positions<ColumnId> columns(selection_.columns);
  for (size_t sensor = 0; sensor < by_sensor_.size(); ++sensor) {
    table.columns_of(selection_.sensors[sensor]).shared_with(selected).for_each([&](ColumnId column) {
      by_sensor_[sensor] += request.versions;
      by_column_[columns.of(column)] += request.versions;
    });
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
  const WantedCells wanted(request, table);
  Chunk found;
  Reservation found_memory(memory);
  TimeRange times = selection.times;
  for (auto lacking = wanted.lacking_in(found); !lacking.sensors.empty();) {
    const WantedCells::Lacking scanned = lacking;
    ScanRequest part{.selection = {{}, {}, times},
                     .order = KeyOrder::ByTime,
                     .descending = newest,
                     .may_split_rows = true,
                     .stop = request.stop};
    for (const uint32_t position : scanned.sensors) part.selection.sensors.push_back(selection.sensors[position]);
    for (const uint32_t position : scanned.columns) part.selection.columns.push_back(selection.columns[position]);
    const std::unique_ptr<Scan> steps = scan(std::move(part));
    do {
      std::optional<ScanStep> step = steps->next();
      if (!step) return found;
      Chunk& chunk = step->chunk;
      (newest ? times.last : times.first) = newest ? std::ranges::min(chunk.times) : std::ranges::max(chunk.times);
      if (!request.needs_text) drop_text(chunk);
      keep_edge(chunk, request.end, request.versions);
      for (uint32_t& sensor : chunk.sensors) sensor = scanned.sensors[sensor];
      for (Column& column : chunk.columns) column.position = scanned.columns[column.position];
      found = merged(std::move(found), std::move(chunk));
      keep_edge(found, request.end, request.versions);
      if (text_bytes_of(found) > most_text_bytes) fail(Fault::TooLarge, "these cells have too much text");
      found_memory.resize(2 * found.size_bytes(), "ask for fewer versions or columns");
      lacking = wanted.lacking_in(found);
    } while (lacking.sensors.size() * 2 > scanned.sensors.size() &&
             lacking.columns.size() * 2 > scanned.columns.size());
  }
  return found;
}

}  // namespace weft
