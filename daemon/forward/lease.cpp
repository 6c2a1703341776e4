#include "daemon/forward/lease.hpp"

#include <algorithm>
#include <utility>

namespace weft::forward {
namespace {

/// Longer than the time between two checkpoints, so that live readings extend a lease once after each.
constexpr Duration kLeastRoom = 15 * kMinute;
constexpr Duration kMostRoom = kDay;
constexpr Duration kWideLease = 3 * kHour;

/// A backfill moves on by about the length of each batch, so it gets room for several.
TimeRange with_room(TimeRange times) {
  const auto room = static_cast<Duration>(std::clamp<double>(16 * times.length(), kLeastRoom, kMostRoom));
  return {shifted(times.first, -kMinute), shifted(times.last, room)};
}

}  // namespace

Footprint::Footprint(const Batch& batch, const Via& via, Store& store)
    : batch_(batch), written_(written_times(batch)), times_(batch.tables().size()), checksums_(batch.sensors().size()) {
  for (const TableName& table : batch.tables()) sources_.push_back({via, table});
  for (const auto& [slot, times] : written_) {
    const Batch::Name& sensor = batch.sensors()[slot];
    if (!times_[sensor.table].contains(times)) times_[sensor.table].add(times);
    if (checksums_[slot] == 0) checksums_[slot] = checksum(batch.name_text(sensor));
  }
  // A topic repeats its attributes with every message.
  for (const Batch::GivenAttribute& given : batch.attributes()) {
    const Batch::Name& sensor = batch.sensors()[given.sensor];
    const Attribute attribute{std::string(batch.text(given.name)), std::string(batch.text(given.value))};
    if (std::ranges::count(store.attributes_of(batch.tables()[sensor.table], batch.name_text(sensor)), attribute) ==
        0) {
      new_attributes_.push_back(given);
    }
  }
}

void Footprint::add_to(Backlog& backlog, Time now, const std::function<bool(const TableName&)>& wants) const {
  std::vector<TableBacklog*> tables(sources_.size());
  for (size_t slot = 0; slot < tables.size(); ++slot) {
    if (!times_[slot].empty() && wants(sources_[slot].table)) tables[slot] = &backlog.tables[sources_[slot]];
  }
  for (const auto& [slot, times] : written_) {
    const Batch::Name& sensor = batch_.sensors()[slot];
    if (TableBacklog* table = tables[sensor.table])
      backlog.sensor(*table, batch_.name_text(sensor), now).times.add(times);
  }
  for (const Batch::GivenAttribute& given : new_attributes_) {
    const Batch::Name& sensor = batch_.sensors()[given.sensor];
    if (TableBacklog* table = tables[sensor.table]) {
      backlog.sensor(*table, batch_.name_text(sensor), now).attributes.emplace(batch_.text(given.name));
    }
  }
}

std::vector<const Sweep*> Lease::sweeps_for(const Footprint& write) const {
  static const Sweep nothing;
  std::vector<const Sweep*> sweeps;
  sweeps.reserve(write.sources_.size());
  for (const Source& source : write.sources_) {
    const auto found = tables_.tables.find(source);
    sweeps.push_back(found == tables_.tables.end() ? &nothing : &found->second.sweeps.front());
  }
  return sweeps;
}

bool Lease::covers(const Footprint& write) const {
  const std::vector<const Sweep*> sweeps = sweeps_for(write);
  for (size_t table = 0; table < sweeps.size(); ++table) {
    if (!sweeps[table]->times.contains(write.times_[table])) return false;
  }
  return std::ranges::all_of(write.written_, [&](const WrittenTimes& each) {
    return sweeps[write.batch_.sensors()[each.sensor].table]->has(write.checksums_[each.sensor]);
  });
}

void Lease::plan_extension(const Footprint& write, Time now, Backlog& extension) const {
  const std::vector<const Sweep*> sweeps = sweeps_for(write);
  std::vector<Sweep> lacking(sweeps.size(), Sweep{.since = now});
  for (const WrittenTimes& each : write.written_) {
    const uint32_t table = write.batch_.sensors()[each.sensor].table;
    const uint64_t sensor = write.checksums_[each.sensor];
    if (!sweeps[table]->has(sensor)) lacking[table].sensors.insert(sensor);
  }
  for (size_t table = 0; table < sweeps.size(); ++table) {
    Sweep& more = lacking[table];
    for (const TimeRange times : write.times_[table].ranges()) {
      if (!sweeps[table]->times.contains(times)) more.times.add(with_room(times));
    }
    more.has_every_sensor = sweeps[table]->sensors.size() + more.sensors.size() > most_sensors_;
    if (!more.times.empty() || !more.sensors.empty()) extension.tables[write.sources_[table]].add(more);
  }
}

void Lease::extend(const Backlog& extension) {
  tables_.add(extension);
  for (const auto& entry : extension.tables) {
    double length = 0;
    for (const TimeRange times : tables_.tables[entry.first].sweeps.front().times.ranges()) length += times.length();
    is_wide_ = is_wide_ || length > kWideLease;
  }
}

void Lease::end_times() {
  for (auto& [source, table] : tables_.tables) {
    table.sweeps.front().times = {};
    table.sweeps.front().since = kMaxTime;
  }
  is_wide_ = false;
}

}  // namespace weft::forward
