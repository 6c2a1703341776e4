#include "store/clickhouse/write/eraser.hpp"

namespace weft::clickhouse {
namespace {

constexpr uint64_t kMostOverwrittenCells = 10'000;

uint64_t count_cells(const View& view, const Selection& selection) {
  uint64_t cells = 0;
  const auto scan =
      view.scan({.selection = selection, .any_order = true, .bucket_of = [](Time) { return TimeRange{}; }});
  while (const auto step = scan->next()) {
    for (const Summary& summary : step->summaries) cells += summary.totals.count;
    for (const Column& column : step->chunk.columns) cells += column.size();
  }
  return cells;
}

}  // namespace

View Eraser::view_of(KnownTable table) { return {database_, std::move(table), catalog_.retention_now(), memory_}; }

uint64_t Eraser::overwrite(const View& view, Scan& scan, const Selection& selection, const Choice& choose,
                           bool dry_run) {
  const Version version = catalog_.next_version();  // From before the scan, so that later writes stay.
  uint64_t cells = 0;
  Parcel nulls;
  while (const auto step = scan.next()) {
    const Chunk& chunk = step->chunk;
    const Buffer<uint8_t> chosen = choose(chunk);
    for (const Column& column : chunk.columns) {
      if (column.id >= selection.columns.size()) break;
      for (const uint32_t row : column.rows) {
        cells += chosen[row];
        if (chosen[row] == 0 || dry_run) continue;
        nulls.add_cell(view.table().key, view.sensor_name(selection.sensors[chunk.sensors[row]]),
                       view.columns()[selection.columns[column.id]], chunk.times[row], {}, version);
        if (nulls.size_bytes() >= parcel_bytes_) intake_.insert(std::exchange(nulls, {}));
      }
    }
  }
  if (nulls.size_bytes() > 0) intake_.insert(nulls);
  return cells;
}

void Eraser::overwrite_surplus_versions(const View& view, const Selection& selection) {
  for (const auto& surplus : view.surplus_versions(selection, {})) {
    const Selection part{selection.sensors, surplus->columns, surplus->times};
    const auto is_surplus = [&](const Chunk& chunk) {
      Buffer<uint8_t> chosen(chunk.size());
      for (size_t row = 0; row < chunk.size(); ++row) {
        const SensorId sensor = part.sensors[chunk.sensors[row]];
        const auto span = std::ranges::lower_bound(surplus->spans, sensor, {}, &Tombstone::Span::sensor);
        chosen[row] = span != surplus->spans.end() && span->sensor == sensor && span->times.contains(chunk.times[row]);
      }
      return chosen;
    };
    overwrite(view, *view.scan_under({}, {.selection = part, .any_order = true}), part, is_surplus, false);
  }
}

uint64_t Eraser::erase(const TableName& name, const std::function<Deletion(const TableView&)>& choose, bool dry_run) {
  std::unique_lock lock(mutex_, std::defer_lock);
  if (!dry_run) lock.lock();
  const View view = view_of(catalog_.table(name));
  const Deletion deletion = choose(view);
  const Selection& selection = deletion.selection;
  if (!dry_run) overwrite_surplus_versions(view, selection);  // Or they would move up into the gap.

  if (deletion.filters.empty()) {
    const uint64_t cells = count_cells(view, selection);
    if (dry_run || cells == 0) return cells;
    if (cells > kMostOverwrittenCells || selection.times == TimeRange{}) {
      intake_.publish(change::erase(
          view.table(), {.sensors = selection.sensors, .columns = selection.columns, .times = selection.times}));
      return cells;
    }
  }
  ScanRequest request{.selection = selection, .any_order = true, .filters = deletion.filters};
  std::ranges::copy(deletion.tested_columns, std::back_inserter(request.selection.columns));
  const auto passes = [&](const Chunk& chunk) { return passing_rows(chunk, deletion.filters); };
  return overwrite(view, *view.scan(std::move(request)), selection, passes, dry_run);
}

void Eraser::configure(const TableName& name, const std::function<void(TableSettings&)>& change) {
  const std::lock_guard guard(mutex_);
  catalog_.refresh();
  const KnownTable table = catalog_.inspect([&](const Mirror& mirror) {
    if (mirror.catalog().find(name)) return mirror.table(name);
    if (!mirror.catalog().has_room())
      fail(Fault::TooLarge, "the memory budget has no room for another table; raise `memory`");
    return KnownTable{.life = mirror.life_of(name)};
  });
  TableSettings settings = table.catalog ? *table.catalog->settings() : TableSettings{};
  change(settings);
  if (table.catalog) {  // What the old settings hid stays hidden under looser ones.
    const View view = view_of(table);
    if (settings == view.settings()) return;
    const Selection everything = view.everything();
    overwrite_surplus_versions(view, everything);
    for (const auto& expired : view.expired(everything.columns))
      intake_.publish(change::erase(table, {.columns = expired->columns, .times = expired->times}));
  }
  intake_.publish(change::set_settings(name, table.life, settings));
}

void Eraser::purge(const std::stop_token& stop) {
  catalog_.refresh();
  std::vector<std::string> conditions;
  std::vector<KnownTable> tables;
  catalog_.inspect([&](const Mirror& mirror) {
    for (const std::string& key : mirror.dropped_keys()) conditions.push_back("tbl = " + literal(key));
    for (const auto& table : mirror.catalog().tables()) tables.push_back(mirror.table(table->name()));
  });
  for (const KnownTable& table : tables) {
    const auto add = [&](const Erasure& erasure) {
      std::ranges::move(erased_cells(table, erasure), std::back_inserter(conditions));
    };
    const View view = view_of(table);
    for (const auto& erasure : table.erasures) add(*erasure);
    for (const auto& expired : view.expired(ids_of(view.columns())))
      add({.version = catalog_.next_version(), .columns = expired->columns, .times = expired->times});
  }
  database_.purge(conditions, stop);
}

}  // namespace weft::clickhouse
