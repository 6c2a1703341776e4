#include "store/clickhouse/write/eraser.hpp"

#include "store/view/deletion_rules.hpp"

namespace weft::clickhouse {
namespace {

constexpr uint64_t kMostOverwrittenCells = 10'000;

}  // namespace

View Eraser::view_of(KnownTable table) {
  return {database_, std::move(table), catalog_.retention_clock().now(), memory_};
}

void Eraser::overwrite(const View& view, const Selection& selection, const Chunk& chunk,
                       std::span<const uint8_t> chosen, Version version, InsertBatch& nulls) {
  for (const Column& column : chunk.columns) {
    if (column.position >= selection.columns.size()) break;
    for (const uint32_t row : column.rows) {
      if (chosen[row] == 0) continue;
      nulls.add_cell(view.table().key, view.sensor_name(selection.sensors[chunk.sensors[row]]),
                     view.column_name(selection.columns[column.position]), chunk.times[row], {}, version);
      if (nulls.size_bytes() >= insert_bytes_) sequencer_.insert(std::exchange(nulls, {}));
    }
  }
}

void Eraser::overwrite_spans(const View& view, const Selection& selection, const Tombstone& tombstone) {
  const Version version = catalog_.next_version();  // From before the scan, so that later writes stay.
  const Selection part{selection.sensors, tombstone.columns, tombstone.times};
  InsertBatch nulls;
  for (const auto scan = view.scan_under({}, {.selection = part, .any_order = true}); const auto step = scan->next();) {
    const Chunk& chunk = step->chunk;
    Buffer<uint8_t> chosen(chunk.size());
    for (size_t row = 0; row < chunk.size(); ++row) {
      const SensorId sensor = part.sensors[chunk.sensors[row]];
      const auto span = std::ranges::lower_bound(tombstone.spans, sensor, {}, &Tombstone::Span::sensor);
      chosen[row] = span != tombstone.spans.end() && span->sensor == sensor && span->times.contains(chunk.times[row]);
    }
    overwrite(view, part, chunk, chosen, version, nulls);
  }
  if (nulls.size_bytes() > 0) sequencer_.insert(nulls);
}

void Eraser::remove(const View& view, const Selection& selection, const Tombstones& tombstones) {
  const KnownTable& table = view.table();
  for (const auto& tombstone : tombstones) {
    if (tombstone->spans.empty()) {
      sequencer_.publish(change::erase(table.name(), table.life, NamedRange::of(*tombstone, *table.catalog.table)));
    } else {
      overwrite_spans(view, selection, *tombstone);
    }
  }
}

uint64_t Eraser::erase(const TableName& name, const std::function<Deletion(const TableView&)>& choose, bool dry_run) {
  if (dry_run) {
    const View view = view_of(catalog_.table(name));
    return count_deleted(view, choose(view));
  }
  const std::lock_guard guard(mutex_);
  const View view = view_of(catalog_.table(name));
  const Deletion deletion = choose(view);
  const uint64_t cells = erase(view, deletion);
  // A mirror that was built anew meanwhile has other ids.
  std::vector<SensorId> sensors;
  const KnownTable table = catalog_.table(name);
  for (const SensorId sensor : deletion.selection.sensors) {
    if (const auto known = table.catalog.table->sensors().find(view.sensor_name(sensor))) sensors.push_back(*known);
  }
  names_.retire(name, sensors);
  return cells;
}

uint64_t Eraser::erase(const View& view, const Deletion& deletion) {
  const Selection& selection = deletion.selection;
  // Or they would move up into the gap.
  for_each_surplus(view, view.settings(), selection, {},
                   [&](const Tombstones& surplus) { remove(view, selection, surplus); });

  const KnownTable& table = view.table();
  const NamedRange range = NamedRange::of(selection, *table.catalog.table);
  const auto publish = [&](std::string changes, uint64_t cells) {
    if (cells > 0) changes += change::count_deleted(table.name(), table.life, cells);
    if (!changes.empty()) sequencer_.publish(changes);
    return cells;
  };
  if (selection.sensors.empty() || selection.columns.empty() || selection.times.empty()) return 0;
  if (deletion.filters.empty()) {
    const uint64_t cells = count_deleted(view, deletion);
    // Even with no cells: this may repeat a delete that failed, whose nulls reached only some tables.
    if (cells == 0 || cells > kMostOverwrittenCells || selection.times == TimeRange{})
      return publish(change::erase(table.name(), table.life, range), cells);
  }
  const Version version = catalog_.next_version();  // From before the scan, so that later writes stay.
  InsertBatch nulls;
  const uint64_t cells =
      for_each_deleted_row(view, deletion, [&](const Chunk& chunk, std::span<const uint8_t> passing) {
        overwrite(view, selection, chunk, passing, version, nulls);
      });
  if (nulls.size_bytes() > 0) sequencer_.insert(nulls);
  // A filter's nulls stay: no range says which cells they hide, and an old log may bring those back.
  return publish(deletion.filters.empty() ? change::note_overwritten(table.name(), table.life, range, version + 1) : "",
                 cells);
}

uint64_t Eraser::configure(const TableName& name, const std::function<void(TableSettings&)>& change,
                           IfDestructive if_destructive) {
  const std::lock_guard guard(mutex_);
  catalog_.refresh();
  const auto [table, life] = catalog_.inspect([&](const Mirror& mirror) {
    return std::pair(mirror.catalog().find(name) ? std::optional(mirror.table(name)) : std::nullopt,
                     mirror.life_of(name));
  });
  const TableCatalog* const names = table ? table->catalog.table.get() : nullptr;
  TableSettings settings = table ? *table->catalog.state->settings() : TableSettings{};
  change(settings);
  if (settings.summary)
    fail(Fault::Invalid, "the setting \"summary\" needs the embedded store; ClickHouse keeps no summaries");
  catalog_.inspect([&](const Mirror& mirror) { mirror.catalog().check_settings(names, settings); });
  if (table) {
    const View view = view_of(*table);
    const uint64_t hidden = count_or_refuse(view, settings, if_destructive);
    if (if_destructive == IfDestructive::OnlyCount || settings == view.settings()) return hidden;
    const Selection everything = view.everything();
    keep_hidden(view, view.settings(), settings, [&](const Tombstones& gone) { remove(view, everything, gone); });
  }
  if (if_destructive != IfDestructive::OnlyCount) sequencer_.publish(change::set_settings(name, life, settings));
  return 0;
}

void Eraser::follow_clock_back() {
  const std::lock_guard guard(mutex_);
  catalog_.refresh();
  for (KnownTable& table : catalog_.inspect([](const Mirror& mirror) { return mirror.tables(); })) {
    const View view = view_of(std::move(table));
    remove(view, {}, all_expired(view, view.settings()));
  }
  catalog_.refresh();
  catalog_.retention_clock().go_back(kMinTime);
}

}  // namespace weft::clickhouse
