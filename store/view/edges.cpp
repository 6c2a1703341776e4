#include "store/view/edges.hpp"

#include "store/model/stretches.hpp"

namespace weft {
namespace {

Chunk merged(Chunk first, Chunk second) {
  std::vector<Chunk> both;
  both.push_back(std::move(first));
  both.push_back(std::move(second));
  return merge_chunks(std::move(both));
}

}  // namespace

void keep_edge(Chunk& chunk, EdgeRequest::End end, uint32_t versions) {
  for (Column& column : chunk.columns) {
    Column kept{.id = column.id};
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

Chunk search_edge(const EdgeRequest& request, const TableCatalog& table, MemoryPool& memory,
                  const std::function<std::unique_ptr<Scan>(ScanRequest)>& scan) {
  const Selection& selection = request.selection;
  const bool newest = request.end == EdgeRequest::End::Newest;
  const ColumnSet columns = ColumnSet::of(selection.columns);
  std::vector<uint64_t> wanted_cells;
  std::vector<uint32_t> pending;
  for (const SensorId sensor : selection.sensors) {
    if (wanted_cells.emplace_back(table.columns_of(sensor).count_shared(columns) * request.versions) > 0) {
      pending.push_back(wanted_cells.size() - 1);
    }
  }

  Chunk found;
  Reservation found_memory(memory);
  TimeRange times = selection.times;
  while (!pending.empty()) {
    const std::vector<uint32_t> scanned = pending;
    ScanRequest part{.selection = {{}, selection.columns, times},
                     .order = KeyOrder::ByTime,
                     .descending = newest,
                     .stop = request.stop};
    for (const uint32_t place : scanned) part.selection.sensors.push_back(selection.sensors[place]);
    const std::unique_ptr<Scan> steps = scan(std::move(part));
    while (pending.size() * 2 > scanned.size()) {
      std::optional<ScanStep> step = steps->next();
      if (!step) return found;
      Chunk& chunk = step->chunk;
      (newest ? times.last : times.first) = newest ? std::ranges::min(chunk.times) : std::ranges::max(chunk.times);
      keep_edge(chunk, request.end, request.versions);
      for (uint32_t& sensor : chunk.sensors) sensor = scanned[sensor];
      found = merged(std::move(found), std::move(chunk));
      keep_edge(found, request.end, request.versions);
      found_memory.resize(2 * found.size_bytes(), "ask for fewer versions or columns");

      std::vector<uint64_t> cells(selection.sensors.size());
      for (const Column& column : found.columns) {
        for (const uint32_t row : column.rows) ++cells[found.sensors[row]];
      }
      std::erase_if(pending, [&](uint32_t place) { return cells[place] >= wanted_cells[place]; });
    }
  }
  return found;
}

}  // namespace weft
