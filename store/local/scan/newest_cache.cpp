#include "store/local/scan/newest_cache.hpp"

#include "store/local/memtable/gather.hpp"
#include "store/view/edges.hpp"

namespace weft {
namespace {

constexpr size_t kSensorOverheadBytes = 128;
/// A guess at how much larger cells are here than in a chunk.
constexpr size_t kBytesPerChunkByte = 4;

}  // namespace

Chunk newest_unflushed(const Memtable& memtable, Memtable::Extent extent, const CatalogSnapshot& catalog,
                       const IndexedSelection& selection) {
  const auto held = memtable.hold();
  const Buffer<RowRun> runs = memtable.collect_newest(catalog.table->id(), *catalog.state, extent, selection.sensors,
                                                      ColumnSet::of(selection.columns));
  if (runs.empty()) return {};
  return gather_runs(runs, selection.column_positions, selection.columns.size());
}

Chunk NewestCache::chunk_of(const Table& table, const IndexedSelection& selection, std::vector<uint32_t>& missing) {
  Chunk chunk;
  chunk.columns.resize(selection.columns.size());
  for (uint32_t position = 0; position < selection.sensors.size(); ++position) {
    const auto sensor = table.sensors.find(selection.sensors[position]);
    if (sensor == table.sensors.end()) {
      missing.push_back(position);
      continue;
    }
    for (const Cell& cell : sensor->second.cells) {
      const uint32_t column = selection.column_positions.of(ColumnId{cell.field.column()});
      if (column == kNoPosition) continue;
      if (chunk.empty() || chunk.sensors.back() != position || chunk.times.back() != cell.time) {
        chunk.sensors.push_back(position);
        chunk.times.push_back(cell.time);
      }
      const ValueType type = cell.field.type();
      chunk.columns[column].position = column;
      chunk.columns[column].append(
          chunk.size() - 1, type == ValueType::String ? Value::of_string(stored_text(sensor->second.strings, cell.bits))
                                                      : Value{type, cell.bits, {}});
    }
  }
  std::erase_if(chunk.columns, [](const Column& column) { return column.size() == 0; });
  return chunk;
}

Chunk NewestCache::get(const Snapshot& snapshot, const IndexedSelection& selection, std::vector<uint32_t>& missing) {
  const std::lock_guard guard(mutex_);
  const auto table = tables_.find(snapshot.table());
  // It may be one flush ahead, if the snapshot has all those cells in its frozen memtable anyway.
  const uint64_t newest_generation = snapshot.generation + (snapshot.unflushed.size() > 1 ? 1 : 0);
  const bool usable = table != tables_.end() && table->second.deletes == snapshot.contents->deletes &&
                      table->second.generation >= snapshot.generation && table->second.generation <= newest_generation;
  return usable ? chunk_of(table->second, selection, missing) : chunk_of({}, selection, missing);
}

void NewestCache::forget(TableId table) {
  if (const auto forgotten = tables_.extract(table))
    memory_.force_resize(memory_.bytes() - forgotten.mapped().size_bytes);
}

void NewestCache::store(Table& table, const Selection& whole, const Chunk& newest) {
  const std::span<const SensorId> sensors = whole.sensors;
  std::vector<Sensor> fresh(sensors.size());
  for (const Column& column : newest.columns) {
    for (size_t cell = 0; cell < column.size(); ++cell) {
      Sensor& sensor = fresh[newest.sensors[column.rows[cell]]];
      const Value value = column.value(cell);
      sensor.cells.push_back({newest.times[column.rows[cell]],
                              Field::of(number_of(whole.columns[column.position]), value.type),
                              value.type == ValueType::String ? store_text(sensor.strings, value.text) : value.bits});
    }
  }
  const auto size_bytes = [](const Sensor& sensor) {
    return kSensorOverheadBytes + sensor.cells.size() * sizeof(Cell) + sensor.strings.size();
  };
  const size_t others_bytes = memory_.bytes() - table.size_bytes;
  for (size_t position = 0; position < sensors.size(); ++position) {
    if (const auto old = table.sensors.find(sensors[position]); old != table.sensors.end()) {
      table.size_bytes -= size_bytes(old->second);
      table.sensors.erase(old);
    }
    if (others_bytes + table.size_bytes + size_bytes(fresh[position]) > most_bytes_) continue;
    table.size_bytes += size_bytes(fresh[position]);
    std::ranges::sort(fresh[position].cells, {}, &Cell::time);
    fresh[position].cells.shrink_to_fit();
    table.sensors.emplace(sensors[position], std::move(fresh[position]));
  }
  memory_.force_resize(others_bytes + table.size_bytes);
}

void NewestCache::put(const Snapshot& snapshot, const Selection& whole, const Chunk& newest) {
  const std::lock_guard guard(mutex_);
  if (snapshot.generation < generation_) return;
  const TableId id = snapshot.table();
  if (const auto held = tables_.find(id); held != tables_.end()) {
    if (held->second.deletes > snapshot.contents->deletes) return;
    if (held->second.deletes < snapshot.contents->deletes || held->second.generation != snapshot.generation) forget(id);
  }
  // Room is made at the cost of other tables, the largest first.
  while (memory_.bytes() + newest.size_bytes() * kBytesPerChunkByte > most_bytes_ &&
         tables_.size() > tables_.count(id)) {
    forget(std::ranges::max_element(tables_, {}, [&](const auto& table) {
             return table.first == id ? 0 : table.second.size_bytes + 1;
           })->first);
  }
  store(tables_.try_emplace(id, Table{snapshot.generation, snapshot.contents->deletes}).first->second, whole, newest);
}

void NewestCache::add_flush(const Memtable& memtable, uint64_t generation) {
  const std::lock_guard guard(mutex_);
  generation_ = generation;
  for (const auto& catalog : memtable.tables()) {
    const auto table = tables_.find(catalog->id());
    if (table == tables_.end()) continue;
    Selection cached{{}, catalog->columns().ids(), {}};
    for (const auto& sensor : table->second.sensors) cached.sensors.push_back(sensor.first);
    const IndexedSelection selection(std::move(cached));
    std::vector<uint32_t> none;
    std::vector<Chunk> parts;
    parts.push_back(chunk_of(table->second, selection, none));
    parts.push_back(newest_unflushed(memtable, memtable.extent(catalog->id()), {catalog}, selection));
    Chunk newest = merge_chunks(std::move(parts));
    keep_edge(newest, EdgeRequest::End::Newest, 1);
    store(table->second, selection, newest);
  }
  for (auto& table : tables_) table.second.generation = generation_;
}

}  // namespace weft
