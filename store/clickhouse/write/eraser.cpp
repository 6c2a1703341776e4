#include "store/clickhouse/write/eraser.hpp"

#include "store/view/hidden_by_settings.hpp"

namespace weft::clickhouse {
namespace {

constexpr uint64_t kMostOverwrittenCells = 10'000;

}  // namespace

View Eraser::view_of(KnownTable table) {
  return {database_, std::move(table), catalog_.retention_clock().now(), memory_};
}

uint64_t Eraser::overwrite(const View& view, Scan& scan, const Selection& selection, const Choice& choose,
                           bool dry_run) {
  const Version version = catalog_.next_version();  // From before the scan, so that later writes stay.
  uint64_t cells = 0;
  Parcel nulls;
  while (const auto step = scan.next()) {
    const Chunk& chunk = step->chunk;
    const Buffer<uint8_t> chosen = choose(chunk);
    for (const Column& column : chunk.columns) {
      if (column.position >= selection.columns.size()) break;
      for (const uint32_t row : column.rows) {
        cells += chosen[row];
        if (chosen[row] == 0 || dry_run) continue;
        nulls.add_cell(view.table().key, view.sensor_name(selection.sensors[chunk.sensors[row]]),
                       view.column_name(selection.columns[column.position]), chunk.times[row], {}, version);
        if (nulls.size_bytes() >= parcel_bytes_) intake_.insert(std::exchange(nulls, {}));
      }
    }
  }
  if (nulls.size_bytes() > 0) intake_.insert(nulls);
  return cells;
}

void Eraser::overwrite_surplus_versions(const View& view, const Selection& selection) {
  for (const auto& surplus : hidden_cells(view, view.settings(), selection, {})) {
    if (surplus->spans.empty()) continue;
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
  if (dry_run) {
    const View view = view_of(catalog_.table(name));
    return erase(view, choose(view), true);
  }
  const std::lock_guard guard(mutex_);
  const View view = view_of(catalog_.table(name));
  const Deletion deletion = choose(view);
  const uint64_t cells = erase(view, deletion, false);
  if (cells > 0) intake_.publish(change::count_deleted(view.table(), cells));
  // A mirror that was built anew meanwhile has other ids.
  std::vector<SensorId> sensors;
  const KnownTable table = catalog_.table(name);
  for (const SensorId sensor : deletion.selection.sensors) {
    if (const auto known = table.catalog.table->sensors().find(view.sensor_name(sensor))) sensors.push_back(*known);
  }
  names_.retire(name, sensors);
  return cells;
}

uint64_t Eraser::erase(const View& view, const Deletion& deletion, bool dry_run) {
  const Selection& selection = deletion.selection;
  if (!dry_run) overwrite_surplus_versions(view, selection);  // Or they would move up into the gap.

  if (deletion.filters.empty()) {
    const uint64_t cells = count_cells(view, selection, hidden_cells(view, view.settings(), selection, {}));
    if (dry_run || cells == 0) return cells;
    if (cells > kMostOverwrittenCells || selection.times == TimeRange{}) {
      intake_.publish(change::erase(view.table(), selection));
      return cells;
    }
  }
  ScanRequest request{.selection = selection, .any_order = true, .filters = deletion.filters};
  std::ranges::copy(deletion.tested_columns, std::back_inserter(request.selection.columns));
  const auto passes = [&](const Chunk& chunk) { return passing_rows(chunk, deletion.filters); };
  return overwrite(view, *view.scan(std::move(request)), selection, passes, dry_run);
}

void Eraser::erase_expired(const View& view) {
  for (const auto& expired : expired_cells(view, view.settings(), view.everything().columns))
    intake_.publish(change::erase(view.table(), {{}, expired->columns, expired->times}));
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
    if (is_looser(settings, view.settings())) {  // What the old settings hid stays hidden.
      overwrite_surplus_versions(view, view.everything());
      erase_expired(view);
    }
  }
  if (if_destructive != IfDestructive::OnlyCount) intake_.publish(change::set_settings(name, life, settings));
  return 0;
}

void Eraser::follow_clock_back() {
  const std::lock_guard guard(mutex_);
  catalog_.refresh();
  for (KnownTable& table : catalog_.inspect([](const Mirror& mirror) { return mirror.tables(); }))
    erase_expired(view_of(std::move(table)));
  catalog_.refresh();
  catalog_.retention_clock().go_back(kMinTime);
}

void Eraser::add_hidden_cells(const KnownTable& table, std::vector<std::string>& conditions) {
  const auto add = [&](const Erasure& erasure) {
    std::ranges::move(erased_cells(table, erasure), std::back_inserter(conditions));
  };
  const View view = view_of(table);
  for (const auto& erasure : table.erasures) add(*erasure);
  for (const auto& expired : expired_cells(view, view.settings(), table.catalog.table->columns().ids()))
    add(Erasure::of(*expired, *table.catalog.table, catalog_.next_version()));
}

void Eraser::purge(const KnownTable& table, const std::stop_token& stop) {
  std::vector<std::string> conditions;
  add_hidden_cells(table, conditions);
  database_.purge(conditions, stop);
}

void Eraser::purge(const std::stop_token& stop) {
  catalog_.refresh();
  std::vector<std::string> conditions;
  const std::vector<KnownTable> tables = catalog_.inspect([&](const Mirror& mirror) {
    for (const std::string& key : mirror.dropped_keys()) conditions.push_back("tbl = " + literal(key));
    return mirror.tables();
  });
  for (const KnownTable& table : tables) add_hidden_cells(table, conditions);
  database_.purge(conditions, stop);
}

}  // namespace weft::clickhouse
