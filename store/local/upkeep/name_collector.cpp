#include "store/local/upkeep/name_collector.hpp"

#include "store/upkeep/forgetting.hpp"

namespace weft {
namespace {

constexpr size_t kSensorsAtOnce = 16384;
constexpr Duration kRetiringInterval = 5 * kSecond;
/// A machine may never be on for a whole day.
constexpr Duration kFirstForgetting = 10 * kMinute;

}  // namespace

void NameCollector::retire_some(TableId table, std::vector<SensorId> sensors, const std::stop_token& stop) {
  const std::lock_guard guard(mutex_);
  const auto watch = [&](std::span<const SensorId> watched) {
    sequencer_.run_task([&] {
      if (const auto names = catalog_.find(table)) Catalog::watch(*names, watched);
    });
  };
  watch(sensors);
  try {
    const std::optional<Snapshot> snapshot = state_.snapshot(table);
    if (!snapshot) return;
    std::erase_if(sensors, [&](SensorId sensor) { return snapshot->catalog.state->is_retired(sensor); });
    const std::vector<Liveness> found = views_(*snapshot)->look_for(std::move(sensors), stop);
    sequencer_.change_catalog([&](Catalog& catalog) {
      const auto names = catalog.find(table);
      if (!names) return;
      for (const Liveness& emptied : catalog.settle(*names, found))
        catalog.remove_sensor_columns(*names, emptied.sensor, emptied.columns);
    });
  } catch (const Error&) {
    watch({});
    throw;
  }
}

void NameCollector::retire(TableId table, const std::stop_token& stop) {
  std::vector<SensorId> sensors;
  if (const auto names = catalog_.find(table)) sensors = names->state()->in_doubt(views_.clock.now());
  for (auto first = sensors.begin(); first != sensors.end();) {
    const auto end = std::ranges::next(first, kSensorsAtOnce, sensors.end());
    retire_some(table, {first, end}, stop);
    first = end;
  }
  sequencer_.change_catalog([&](Catalog& catalog) {
    if (const auto names = catalog.find(table)) Catalog::find_first_doubt(*names);
  });
}

void NameCollector::end_doubt(TableId table) {
  const std::lock_guard guard(mutex_);
  const auto names = catalog_.find(table);
  if (!names || names->state()->first_doubt() == TableState::kInDoubt) return;
  sequencer_.change_catalog([](Catalog&) {});  // What was settled has to be in the log first.
  state_.publish([&](Manifest& manifest) { manifest.change(table).has_names_in_doubt = false; });
}

void NameCollector::retire_due(Scheduler::Pass& pass) {
  const bool is_time = pass.is_forced() || clock_.steady() >= next_retiring_at_;
  if (is_time) next_retiring_at_ = clock_.steady() + kRetiringInterval;
  const Time now = views_.clock.now();
  for (const auto& table : catalog_.tables()) {
    const auto is_marked = [&] { return state_.manifest()->contents_of(table->id())->has_names_in_doubt; };
    if (table->state()->first_doubt() >= now && !is_marked()) continue;
    const std::string job = "retiring the emptied sensors of " + describe_table(table->name());
    if (!is_time) {
      pass.put_off(job);
      continue;
    }
    pass.run(job, [&] {
      retire(table->id(), pass.stop());
      if (is_marked()) end_doubt(table->id());
    });
  }
}

void NameCollector::keep_unstored(TableId table, RetiredNames& names) const {
  for (const auto contents = state_.manifest()->contents_of(table); const auto& segment : contents->segments) {
    std::erase_if(names.columns,
                  [&](ColumnId column) { return !segment->columns || segment->columns->contains(column); });
    if (names.sensors.empty()) continue;
    const std::optional<std::vector<SensorId>> listed = read_sensor_list(*segment);
    std::vector<SensorId> rest;
    if (listed) std::ranges::set_difference(names.sensors, *listed, std::back_inserter(rest));
    names.sensors = std::move(rest);
  }
}

bool NameCollector::forget(TableId table) {
  const std::lock_guard guard(mutex_);
  RetiredNames names;
  size_t all_names = 0;
  if (const auto catalog = catalog_.find(table)) {
    names = catalog->retired(*catalog->state());
    all_names = catalog->sensors().size() + catalog->columns().size();
  }
  const size_t retired = names.size();
  keep_unstored(table, names);
  if (names.size() > 0) {
    sequencer_.flush();  // Their last rows may still be in a memtable.
    keep_unstored(table, names);
  }
  if (names.size() > 0) {
    state_.publish([&](Manifest& manifest) { ++manifest.change(table).deletes; });
    sequencer_.change_catalog([&](Catalog& catalog) {
      if (const auto current = catalog.find(table)) catalog.forget(*current, names);
    });
    // Were an id given out again in the same log, damage there could hand one sensor's readings to another.
    sequencer_.flush();
    sequencer_.run_task([&] {
      if (const auto current = catalog_.find(table)) Catalog::reuse_ids(*current);
    });
  }
  return (retired - names.size()) * 16 >= all_names;
}

void NameCollector::forget_due(Scheduler::Pass& pass) {
  const Duration now = clock_.steady();
  std::erase_if(forgetting_tried_at_, [this](const auto& table) { return !catalog_.find(table.first); });
  for (std::shared_ptr<TableCatalog>& table : catalog_.tables()) {
    const std::optional<Duration> interval = forgetting_interval(catalog_, {table}, most_columns_);
    if (!interval) continue;
    const TableId id = table->id();
    const auto tried = forgetting_tried_at_.find(id);
    const Duration due = tried != forgetting_tried_at_.end() ? tried->second + *interval
                                                             : started_at_ + std::min(*interval, kFirstForgetting);
    if (now < due && !pass.is_forced()) continue;
    const std::string job = "forgetting the retired names of " + describe_table(std::exchange(table, nullptr)->name());
    pass.run(job, [&] {
      if (forget(id) && *interval == kUrgentForgetting) compactor_.hurry_expiry(id);
      forgetting_tried_at_[id] = now;
    });
  }
}

}  // namespace weft
