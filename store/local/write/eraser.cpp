#include "store/local/write/eraser.hpp"

namespace weft {
namespace {

struct Found {
  uint64_t cells = 0;
  Tombstone tombstone;
};

Selection everything(const TableView& view) { return {view.sensors({}), ids_of(view.columns()), {}}; }

/// Adds a span for each stretch of a sensor's rows that pass. A step holds all of a sensor's rows between its first
/// and its last, so a span covers no others.
void add_passing(const Chunk& chunk, std::span<const uint8_t> passing, const Selection& selection, Found& found) {
  for (size_t row = 0; row < chunk.size(); ++row) {
    if (passing[row] == 0) continue;
    const size_t first = row;
    while (row + 1 < chunk.size() && passing[row + 1] != 0 && chunk.sensors[row + 1] == chunk.sensors[first]) ++row;
    found.tombstone.add(selection.sensors[chunk.sensors[first]], {chunk.times[first], chunk.times[row]});
  }
}

/// Counts a deletion's cells, and resolves it to fixed keys.
Found resolve(const LocalView& view, const Deletion& deletion, MemoryPool& memory) {
  const Selection& selection = deletion.selection;
  const bool is_filtered = !deletion.filters.empty();
  ScanRequest request{.selection = selection, .filters = deletion.filters};
  request.any_order = true;
  std::ranges::copy(deletion.tested_columns, std::back_inserter(request.selection.columns));
  if (!is_filtered) request.bucket_of = [](Time) { return TimeRange{}; };

  Found found{0, {.columns = selection.columns}};
  Reservation spans_memory(memory);
  for (const auto scan = view.scan(std::move(request)); const auto step = scan->next();) {
    for (const Summary& summary : step->summaries) found.cells += summary.totals.count;
    const Buffer<uint8_t> passing = passing_rows(step->chunk, deletion.filters);
    for (const Column& column : step->chunk.columns) {
      if (column.id >= selection.columns.size()) break;
      for (const uint32_t row : column.rows) found.cells += passing[row];
    }
    if (is_filtered) add_passing(step->chunk, passing, selection, found);
    spans_memory.resize(4 * found.tombstone.spans.size() * sizeof(Tombstone::Span),
                        "delete a shorter time range at a time");
  }
  if (!is_filtered && selection.sensors.size() == view.snapshot().table->sensors().size()) {
    found.tombstone.times = selection.times;
  } else if (!is_filtered) {
    for (const SensorId sensor : selection.sensors) found.tombstone.add(sensor, selection.times);
  }
  found.tombstone.sort_spans();
  return found;
}

bool hides_anything(const TableSettings& settings) {
  return settings.retention || std::ranges::any_of(settings.families, [](const auto& family) {
           return family.second.retention || family.second.max_versions;
         });
}

}  // namespace

std::shared_ptr<LocalView> Eraser::flushed_view(const std::shared_ptr<const TableCatalog>& table) {
  return contents_.view(contents_.snapshot(table).flushed_only());
}

void Eraser::publish(const LocalView& view, const Tombstones& tombstones) {
  const Snapshot& snapshot = view.snapshot();
  if (std::ranges::none_of(tombstones,
                           [&](const auto& tombstone) { return tombstone->times.overlaps(snapshot.times()); }))
    return;
  contents_.publish([&](Manifest& manifest) {
    TableContents& table = manifest.tables[snapshot.table->id()];
    for (const auto& hidden : tombstones) {
      auto tombstone = std::make_shared<Tombstone>(*hidden);
      tombstone->sequence = ++table.deletes;
      tombstone->generation = snapshot.generation;
      table.tombstones.push_back(std::move(tombstone));
    }
  });
}

uint64_t Eraser::erase(const std::shared_ptr<const TableCatalog>& table,
                       const std::function<Deletion(const TableView&)>& choose, bool dry_run) {
  MemoryPool& memory = contents_.budget().queries;
  {
    const auto current = contents_.view(contents_.snapshot(table));
    const Deletion checked = choose(*current);  // A mistaken request should not cost a flush.
    if (dry_run) return resolve(*current, checked, memory).cells;
  }

  const std::lock_guard guard(mutex_);
  const uint32_t next_memtable = sequencer_.flush();
  const auto view = flushed_view(table);
  const Deletion deletion = choose(*view);
  const Selection& selection = deletion.selection;
  Found found = resolve(*view, deletion, memory);
  if (found.cells > 0) {
    Tombstones tombstones = view->surplus_versions(selection, {});  // Or they would move up into the gap.
    tombstones.push_back(std::make_shared<Tombstone>(std::move(found.tombstone)));
    publish(*view, tombstones);
  }
  if (found.cells == 0 || !deletion.filters.empty() || selection.times != TimeRange{}) return found.cells;

  const ColumnSet columns = ColumnSet::of(selection.columns);
  sequencer_.change_catalog([&](Catalog& catalog) {
    if (!catalog.find(table->id())) return;
    for (const SensorId sensor : selection.sensors) {
      if (table->sensors().at(sensor).last_memtable < next_memtable &&
          table->columns_of(sensor).count_shared(columns) > 0) {
        catalog.remove_sensor_columns(*table, sensor, columns);
      }
    }
  });
  return found.cells;
}

void Eraser::cover_hidden(const std::shared_ptr<const TableCatalog>& table) {
  if (!table || !hides_anything(*table->settings())) return;
  sequencer_.flush();
  const auto view = flushed_view(table);
  publish(*view, view->hidden(everything(*view), {}));
}

void Eraser::configure(const TableName& name, const std::function<void(TableSettings&)>& change) {
  const std::lock_guard guard(mutex_);
  std::shared_ptr<TableCatalog> table = contents_.catalog().find(name);
  TableSettings settings = table ? *table->settings() : TableSettings{};
  change(settings);
  // Even then there may be something to log: an earlier call that failed has left its change in memory.
  if (table && settings == *table->settings()) return sequencer_.change_catalog([](Catalog&) {});

  cover_hidden(table);  // What the old settings hid stays hidden under looser ones.
  sequencer_.change_catalog([&](Catalog& catalog) {
    table = catalog.find(name);
    if (!table && !catalog.has_room())
      fail(Fault::TooLarge, "the memory budget has no room for another table; raise `memory`");
    if (!table) table = catalog.add_table(name);
    catalog.set_settings(*table, settings);
  });
  cover_hidden(table);  // What tighter ones hide is given back without waiting for more to expire.
}

void Eraser::trim_versions(const std::shared_ptr<const TableCatalog>& table, const std::stop_token& stop) {
  const std::lock_guard guard(mutex_);
  const auto view = flushed_view(table);
  publish(*view, view->surplus_versions(everything(*view), stop));
}

}  // namespace weft
