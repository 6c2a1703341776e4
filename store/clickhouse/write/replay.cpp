#include "store/clickhouse/write/replay.hpp"

namespace weft::clickhouse {
namespace {

/// A batch's cells in one table.
struct TableCells {
  std::vector<CellRow> cells;
  TimeRange times = TimeRange::none();
  Version oldest = UINT64_MAX;

  void add(const CellRow& cell) {
    cells.push_back(cell);
    times.extend({cell.time, cell.time});
    oldest = std::min(oldest, cell.version);
  }
  /// `needs_nulls` if only they hide the cells, in which case a server may have lost them.
  void remove(const Erasure& erasure, bool needs_nulls = false) {
    if (erasure.version <= oldest || !erasure.times.overlaps(times)) return;
    std::erase_if(cells, [&](const CellRow& cell) {
      return !(needs_nulls && cell.type == ValueType::Null) &&
             erasure.hides(cell.sensor, cell.column, cell.time, cell.version);
    });
  }
};

/// Retirements after the cut are still in the catalog, and `NameCollector` checks those.
std::string announce_missing_names(const KnownTable& table, std::span<const CellRow> cells, Version cut) {
  const Version checked_from = first_version_at(time_of(cut) + kLongestRace);
  std::set<std::pair<std::string_view, std::string_view>> missing;
  for (const CellRow& cell : cells) {
    if (cell.version >= checked_from || cell.type == ValueType::Null) continue;
    const auto sensor = table.catalog.table->sensors().find(cell.sensor);
    const auto column = table.catalog.table->columns().find(cell.column);
    if (!sensor || !column || !table.catalog.state->has_column(*sensor, *column))
      missing.emplace(cell.sensor, cell.column);
  }
  std::string changes;
  for (const auto& [sensor, column] : missing)
    changes += change::add_sensor_columns(table.name(), table.life, sensor, {&column, 1});
  return changes;
}

}  // namespace

void prepare_replay(Database& database, SharedCatalog& catalog, InsertBatch& insert_batch) {
  std::map<std::string_view, TableCells> by_key;
  Version oldest = UINT64_MAX;
  for (ByteReader in(insert_batch.cells.view()); !in.at_end();) {
    const CellRow cell = take_cell(in);
    by_key[cell.table].add(cell);
    oldest = std::min(oldest, cell.version);
  }
  if (by_key.empty()) return;

  // In this order, since a delete joins the purged ones before it leaves the mirror.
  catalog.refresh();
  RangeDeletes deletes;
  std::vector<KnownTable> tables;
  const Version cut = catalog.inspect([&](const Mirror& mirror) {
    tables = mirror.tables();
    std::erase_if(tables, [&](const KnownTable& table) { return !by_key.contains(table.key); });
    for (const KnownTable& table : tables) std::ranges::move(mirror.deletes(table.name()), std::back_inserter(deletes));
    return mirror.cut();
  });
  for (const auto& deleted : deletes) by_key[deleted->key].remove(deleted->erasure, deleted->is_overwritten);
  for_each_purged(database, oldest, [&](std::string_view key, const Erasure& erasure) {
    if (const auto table = by_key.find(key); table != by_key.end()) table->second.remove(erasure);
  });

  std::string names;
  for (const KnownTable& table : tables) names += announce_missing_names(table, by_key[table.key].cells, cut);
  // As a late entry, which leaves the names in doubt: nulls may hide their cells.
  if (!names.empty()) insert_batch.add_entry(new_origin(), 1, 0, names);

  ByteWriter kept;
  for (const auto& [key, table] : by_key) {
    for (const CellRow& cell : table.cells) kept.raw(cell.bytes);
  }
  insert_batch.cells = std::move(kept);
}

}  // namespace weft::clickhouse
