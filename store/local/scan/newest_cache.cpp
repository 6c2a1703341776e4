#include "store/local/scan/newest_cache.hpp"

#include "store/view/edges.hpp"

namespace weft {
namespace {

constexpr size_t kSensorOverheadBytes = 128;

}  // namespace

Chunk newest_unflushed(const Memtable& memtable, Memtable::Extent extent, TableId table,
                       const PlacedSelection& selection) {
  Buffer<KeyedRow> rows = memtable.collect_newest(table, extent, selection.sensors, ColumnSet::of(selection.columns));
  if (rows.empty()) return {};
  Buffer<KeyedRow> room;
  sort_rows(rows, selection.sensors.size(), room);
  return gather_rows(rows, selection.column_places, selection.columns.size());
}

Chunk NewestCache::chunk_of(const Table& table, const PlacedSelection& selection, std::vector<uint32_t>& missing) {
  Chunk chunk;
  chunk.columns.resize(selection.columns.size());
  for (uint32_t place = 0; place < selection.sensors.size(); ++place) {
    const auto sensor = table.sensors.find(selection.sensors[place]);
    if (sensor == table.sensors.end()) {
      missing.push_back(place);
      continue;
    }
    for (const Cell& cell : sensor->second.cells) {
      const uint32_t column = selection.column_places.of(cell.field.column());
      if (column == Places::kNone) continue;
      if (chunk.empty() || chunk.sensors.back() != place || chunk.times.back() != cell.time) {
        chunk.sensors.push_back(place);
        chunk.times.push_back(cell.time);
      }
      const ValueType type = cell.field.type();
      chunk.columns[column].id = column;
      chunk.columns[column].append(
          chunk.size() - 1, type == ValueType::String ? Value::of_string(stored_text(sensor->second.strings, cell.bits))
                                                      : Value{type, cell.bits, {}});
    }
  }
  std::erase_if(chunk.columns, [](const Column& column) { return column.size() == 0; });
  return chunk;
}

Chunk NewestCache::get(const Snapshot& snapshot, const PlacedSelection& selection, std::vector<uint32_t>& missing) {
  const std::lock_guard guard(mutex_);
  const auto table = tables_.find(snapshot.table->id());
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

void NewestCache::store(Table& table, std::span<const SensorId> sensors, const Chunk& newest) {
  std::vector<Sensor> fresh(sensors.size());
  for (const Column& column : newest.columns) {
    for (size_t cell = 0; cell < column.size(); ++cell) {
      Sensor& sensor = fresh[newest.sensors[column.rows[cell]]];
      const Value value = column.value(cell);
      sensor.cells.push_back({newest.times[column.rows[cell]], Field::of(column.id, value.type),
                              value.type == ValueType::String ? store_text(sensor.strings, value.text) : value.bits});
    }
  }
  const auto size_bytes = [](const Sensor& sensor) {
    return kSensorOverheadBytes + sensor.cells.size() * sizeof(Cell) + sensor.strings.size();
  };
  const size_t others_bytes = memory_.bytes() - table.size_bytes;
  for (size_t place = 0; place < sensors.size(); ++place) {
    if (const auto old = table.sensors.find(sensors[place]); old != table.sensors.end()) {
      table.size_bytes -= size_bytes(old->second);
      table.sensors.erase(old);
    }
    if (others_bytes + table.size_bytes + size_bytes(fresh[place]) > most_bytes_) continue;
    table.size_bytes += size_bytes(fresh[place]);
    std::ranges::sort(fresh[place].cells, {}, &Cell::time);
    fresh[place].cells.shrink_to_fit();
    table.sensors.emplace(sensors[place], std::move(fresh[place]));
  }
  memory_.force_resize(others_bytes + table.size_bytes);
}

void NewestCache::put(const Snapshot& snapshot, std::span<const SensorId> sensors, const Chunk& newest) {
  const std::lock_guard guard(mutex_);
  if (snapshot.generation < generation_) return;
  const TableId id = snapshot.table->id();
  if (const auto held = tables_.find(id); held != tables_.end()) {
    if (held->second.deletes > snapshot.contents->deletes) return;
    if (held->second.deletes < snapshot.contents->deletes || held->second.generation != snapshot.generation) forget(id);
  }
  // Room is made at the cost of other tables, the largest first.
  while (memory_.bytes() + newest.size_bytes() * 4 > most_bytes_ && tables_.size() > tables_.count(id)) {
    forget(std::ranges::max_element(tables_, {}, [&](const auto& table) {
             return table.first == id ? 0 : table.second.size_bytes + 1;
           })->first);
  }
  store(tables_.try_emplace(id, Table{snapshot.generation, snapshot.contents->deletes}).first->second, sensors, newest);
}

void NewestCache::add_flush(const Memtable& memtable, uint64_t generation) {
  const std::lock_guard guard(mutex_);
  generation_ = generation;
  for (const auto& catalog : memtable.tables()) {
    const auto table = tables_.find(catalog->id());
    if (table == tables_.end()) continue;
    Selection cached{{}, ids_of(*catalog->columns()), {}};
    for (const auto& sensor : table->second.sensors) cached.sensors.push_back(sensor.first);
    const PlacedSelection selection(std::move(cached));
    std::vector<uint32_t> none;
    std::vector<Chunk> parts;
    parts.push_back(chunk_of(table->second, selection, none));
    parts.push_back(newest_unflushed(memtable, memtable.extent(catalog->id()), catalog->id(), selection));
    Chunk newest = merge_chunks(std::move(parts));
    keep_edge(newest, EdgeRequest::End::Newest, 1);
    store(table->second, selection.sensors, newest);
  }
  for (auto& table : tables_) table.second.generation = generation_;
}

}  // namespace weft
