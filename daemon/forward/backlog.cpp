#include "daemon/forward/backlog.hpp"

#include <algorithm>
#include <utility>

namespace weft::forward {
namespace {

void write_times(const TimeRanges& times, ByteWriter& out) {
  out.varint(times.ranges().size());
  for (const TimeRange range : times.ranges()) out.times(range);
}

TimeRanges read_times(ByteReader& in) {
  TimeRanges times;
  for (size_t count = in.count(); count > 0; --count) times.add(in.times());
  return times;
}

void write_names(const std::set<std::string>& names, ByteWriter& out) {
  out.varint(names.size());
  for (const std::string& name : names) out.text(name);
}

std::set<std::string> read_names(ByteReader& in) {
  std::set<std::string> names;
  for (size_t count = in.count(); count > 0; --count) names.emplace(in.text());
  return names;
}

void write_sweep(const Sweep& sweep, ByteWriter& out) {
  write_times(sweep.times, out);
  out.varint(sweep.has_every_sensor ? 1 : 0);
  out.varint(sweep.sensors.size());
  for (const uint64_t sensor : sweep.sensors) out.fixed(sensor);
  out.text(sweep.next_sensor);
  out.signed_varint(sweep.since);
}

Sweep read_sweep(ByteReader& in) {
  Sweep sweep{.times = read_times(in), .has_every_sensor = in.varint() != 0};
  for (size_t count = in.count(); count > 0; --count) sweep.sensors.insert(in.fixed<uint64_t>());
  sweep.next_sensor = in.text();
  sweep.since = in.signed_varint();
  return sweep;
}

void write_table(const TableBacklog& table, ByteWriter& out) {
  out.varint(table.sensors.size());
  for (const auto& [id, sensor] : table.sensors) {
    out.text(id);
    write_times(sensor.times, out);
    write_names(sensor.attributes, out);
    out.signed_varint(sensor.since);
  }
  out.varint(table.sweeps.size());
  for (const Sweep& sweep : table.sweeps) write_sweep(sweep, out);
  write_names(table.units.set_by_hand, out);
  out.signed_varint(table.units.since);
}

void read_table(ByteReader& in, TableBacklog& table) {
  for (size_t count = in.count(); count > 0; --count) {
    SensorBacklog& sensor = table.sensors[std::string(in.text())];
    sensor.times = read_times(in);
    sensor.attributes = read_names(in);
    sensor.since = in.signed_varint();
  }
  for (size_t count = in.count(); count > 0; --count) table.sweeps.push_back(read_sweep(in));
  table.units = {read_names(in), in.signed_varint()};
}

}  // namespace

Sweep Sweep::of_everything(Time now) {
  Sweep sweep{.has_every_sensor = true, .since = now};
  sweep.times.add(TimeRange{});
  return sweep;
}

void Sweep::add(const Sweep& other) {
  times.add(other.times);
  has_every_sensor = has_every_sensor || other.has_every_sensor;
  sensors.insert(other.sensors.begin(), other.sensors.end());
  if (has_every_sensor) sensors = {};
  since = std::min(since, other.since);
}

void TableBacklog::add(const Sweep& sweep) {
  if (!sweep.next_sensor.empty()) {
    sweeps.insert(sweeps.begin(), sweep);
  } else if (!sweeps.empty() && sweeps.back().next_sensor.empty()) {
    sweeps.back().add(sweep);
  } else {
    sweeps.push_back(sweep);
  }
}

void TableBacklog::shrink() {
  Sweep sweep;
  for (auto& [id, sensor] : sensors) {
    if (sensor.times.empty()) continue;
    sweep.times.add(std::exchange(sensor.times, {}));
    sweep.sensors.insert(checksum(id));
    sweep.since = std::min(sweep.since, sensor.since);
  }
  if (!sweep.times.empty()) add(sweep);
}

size_t Backlog::size_bytes_of(std::string_view sensor) {
  constexpr size_t kNodeAndRangeBytes = 224;
  return kNodeAndRangeBytes + sensor.size();
}

SensorBacklog& Backlog::sensor(TableBacklog& table, std::string_view id, Time since) {
  auto found = table.sensors.find(id);
  if (found == table.sensors.end()) {
    found = table.sensors.try_emplace(std::string(id)).first;
    size_bytes_ += size_bytes_of(id);
  }
  found->second.since = std::min(found->second.since, since);
  since_ = std::min(since_, since);
  return found->second;
}

UnitsBacklog& Backlog::units(TableBacklog& table, Time since) {
  table.units.since = std::min(table.units.since, since);
  since_ = std::min(since_, since);
  return table.units;
}

void Backlog::add(const Backlog& other) {
  for (const auto& [source, more] : other.tables) {
    TableBacklog& table = tables[source];
    for (const auto& [id, added] : more.sensors) {
      SensorBacklog& own = sensor(table, id, added.since);
      own.times.add(added.times);
      own.attributes.insert(added.attributes.begin(), added.attributes.end());
    }
    for (const Sweep& sweep : more.sweeps) {
      table.add(sweep);
      since_ = std::min(since_, sweep.since);
    }
    units(table, more.units.since).set_by_hand.insert(more.units.set_by_hand.begin(), more.units.set_by_hand.end());
  }
}

void Backlog::shrink(size_t most_sensors) {
  for (auto& [source, table] : tables) {
    table.shrink();
    if (!table.sweeps.empty() && table.sweeps.back().sensors.size() > most_sensors) {
      table.sweeps.back().add({.has_every_sensor = true});
    }
  }
  tidy();
}

void Backlog::tidy() {
  since_ = kMaxTime;
  size_bytes_ = 0;
  for (auto& [source, table] : tables) {
    boost::unordered::erase_if(
        table.sensors, [](const auto& entry) { return entry.second.times.empty() && entry.second.attributes.empty(); });
    for (const auto& [id, sensor] : table.sensors) {
      since_ = std::min(since_, sensor.since);
      size_bytes_ += size_bytes_of(id);
    }
    for (const Sweep& sweep : table.sweeps) since_ = std::min(since_, sweep.since);
    since_ = std::min(since_, table.units.since);
  }
  std::erase_if(tables, [](const auto& entry) {
    return entry.second.sensors.empty() && entry.second.sweeps.empty() && entry.second.units.since == kMaxTime;
  });
}

void Backlog::write(ByteWriter& out) const {
  out.varint(tables.size());
  for (const auto& [source, table] : tables) {
    out.varint(source.via.size());
    for (const DaemonId daemon : source.via) out.fixed(daemon);
    out.text(source.table.space);
    out.text(source.table.table);
    write_table(table, out);
  }
}

Backlog Backlog::read(ByteReader& in) {
  Backlog backlog;
  for (size_t count = in.count(); count > 0; --count) {
    Source source{.via = Via(in.count())};
    for (DaemonId& daemon : source.via) daemon = in.fixed<DaemonId>();
    source.table.space = in.text();
    source.table.table = in.text();
    read_table(in, backlog.tables[source]);
  }
  backlog.tidy();
  return backlog;
}

}  // namespace weft::forward
