#include "store/clickhouse/catalog/mirror.hpp"

// A snapshot is the changes that lead from nothing to a mirror's state, each after the version to apply it at.

namespace weft::clickhouse {
namespace {

constexpr size_t kPartBytes = kMiB;

using AddChange = std::function<void(Version, std::string_view)>;

void add_sensors(const KnownTable& known, Version cut, const AddChange& add) {
  const auto& [table, state] = known.catalog;
  for (const SensorId sensor : table->sensors().ids()) {
    if (!state->is_retired(sensor)) {
      const Version late_if_in_doubt = state->alive_until(sensor) == kMaxTime ? cut : 0;
      add(late_if_in_doubt, change::add_sensor_columns(*table, known.life, sensor, state->columns_of(sensor).list()));
    }
    std::vector<AttributeChange> labels;
    for (const Attribute& label : state->labels(sensor)) labels.push_back({label.name, label.value});
    if (!labels.empty())
      add(cut, change::set_attributes(known.name(), known.life, table->sensors().name(sensor), labels));
  }
}

}  // namespace

void Mirror::write_snapshot(Version cut, const std::function<void(std::string_view)>& write_part) const {
  ByteWriter part;
  const AddChange add = [&](Version version, std::string_view change) {
    if (part.size() >= kPartBytes) write_part(std::exchange(part, {}).view());
    part.fixed(version);
    part.raw(change);
  };
  // In this order, each table's drop ends its first life, and the drop of an earlier life only notes that.
  for (const auto& [name, version] : table_drops_) add(version, change::drop_table(name, 0));
  for (const auto& [space, version] : namespace_drops_) add(version, change::drop_namespace(space));
  for (const auto& [name, life] : dropped_lives_) add(cut, change::drop_table(name, life));
  for (const std::string& space : catalog_.namespaces()) add(cut, change::add_namespace(space));

  for (const KnownTable& table : tables()) {
    const TableName& name = table.name();
    const TableState& state = *table.catalog.state;
    const auto history = histories_.find(name);
    add(history == histories_.end() ? 0 : history->second.settings_version,
        change::set_settings(name, table.life, *state.settings()));
    add(cut, change::count_deleted(name, table.life, state.settings()->deleted_cells));
    add(cut, change::set_units(name, table.life, state.units()));
    add_sensors(table, cut, add);
    for (const auto& deleted : deletes(name)) {
      const NamedRange range = NamedRange::read(deleted->range);
      const Version version = deleted->erasure.version;
      add(version, deleted->is_overwritten ? change::note_overwritten(name, table.life, range, version)
                                           : change::erase(name, table.life, range));
    }
  }
  write_part(part.view());
}

void Mirror::restore(std::string_view part) {
  for (ByteReader in(part); !in.at_end(); catalog_.mark_logged()) apply_one(in.fixed<Version>(), in);
}

}  // namespace weft::clickhouse
