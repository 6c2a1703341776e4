#include "store/clickhouse/write/name_collector.hpp"

namespace weft::clickhouse {
namespace {

constexpr size_t kSensorsAtOnce = 4096;
/// Another daemon's names may come a moment before its cells.
constexpr Duration kGrace = 10 * kSecond;

}  // namespace

View NameCollector::view_of(KnownTable table) const {
  return {database_, std::move(table), catalog_.retention_clock().now(), memory_};
}

void NameCollector::settle(const TableName& name, std::span<const SensorId> sensors, const std::stop_token& stop) {
  for (; !sensors.empty(); sensors = sensors.subspan(std::min(sensors.size(), kSensorsAtOnce))) {
    std::vector<SensorId> some(sensors.begin(), sensors.begin() + std::min(sensors.size(), kSensorsAtOnce));
    catalog_.refresh();
    const View view = view_of(catalog_.change([&](Mirror& mirror) { return mirror.watch(name, some); }));
    const std::vector<Liveness> found = view.look_for(std::move(some), stop);
    const std::string retirements = catalog_.change([&](Mirror& mirror) { return mirror.settle(view.table(), found); });
    if (!retirements.empty()) sequencer_.publish(retirements);
  }
  check_retirements(stop);
  catalog_.change([&](Mirror& mirror) { mirror.find_first_doubt(name); });
}

void NameCollector::check_retirements(const std::stop_token& stop) {
  catalog_.refresh();
  while (const auto unchecked =
             catalog_.inspect([](const Mirror& mirror) { return mirror.unchecked(kSensorsAtOnce); })) {
    inserter_.flush();
    database_.find_current_replicas();
    const View view = view_of(unchecked->table);
    const Chunk found = view.newest_of_any(unchecked->cells, stop);
    ByteWriter announcements;
    for (const Column& column : found.columns) {
      const ColumnId id = unchecked->cells.columns[column.position];
      for (const uint32_t row : column.rows) {
        const SensorId sensor = unchecked->cells.sensors[found.sensors[row]];
        if (!view.catalog().state->has_column(sensor, id))
          announcements.raw(change::add_sensor_columns(*view.catalog().table, view.table().life, sensor, {&id, 1}));
      }
    }
    if (announcements.size() > 0) sequencer_.publish(announcements.view());
    catalog_.change([&](Mirror& mirror) { mirror.mark_checked(*unchecked); });
    catalog_.refresh();
  }
  catalog_.note_retirements_checked();
}

void NameCollector::retire(const TableName& table, std::span<const SensorId> sensors) {
  const std::lock_guard guard(mutex_);
  settle(table, sensors, {});
}

void NameCollector::run(Scheduler::Pass& pass, const std::function<void(const KnownTable&)>& purge) {
  const std::lock_guard guard(mutex_);
  const auto tables = [this] { return catalog_.inspect([](const Mirror& mirror) { return mirror.tables(); }); };
  for (const KnownTable& table : tables()) {
    const Time due = shifted(catalog_.retention_clock().now(), pass.is_forced() ? 0 : -kGrace);
    if (table.catalog.state->first_doubt() >= due) continue;
    const TableName& name = table.catalog.table->name();
    pass.run("retiring the emptied sensors of " + describe_table(name),
             [&] { settle(name, table.catalog.state->in_doubt(due), pass.stop()); });
  }
  if (!pass.run("checking retired names", [&] { check_retirements(pass.stop()); })) return;

  const auto now = std::chrono::steady_clock::now();
  auto tried_before = std::exchange(forgetting_tried_at_, {});
  for (const KnownTable& table : tables()) {
    const auto interval = catalog_.inspect([&](const Mirror& mirror) { return mirror.forgetting_interval(table); });
    if (!interval) continue;
    const TableName& name = table.catalog.table->name();
    auto& tried_at = forgetting_tried_at_[name] = tried_before.try_emplace(name, now).first->second;
    if (now < tried_at + std::chrono::nanoseconds(*interval) && !pass.is_forced()) continue;
    pass.run("forgetting the retired names of " + describe_table(name), [&] {
      const RetiredNames names = table.catalog.table->retired(*table.catalog.state);
      if (!names.columns.empty()) purge(table);
      catalog_.change([&](Mirror& mirror) { mirror.forget(table.catalog.table, names); });
      tried_at = now;
    });
  }
}

}  // namespace weft::clickhouse
