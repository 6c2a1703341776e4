#include "store/clickhouse/catalog/mirror.hpp"

#include "store/upkeep/forgetting.hpp"
#include "store/view/hidden_by_settings.hpp"

namespace weft::clickhouse {
namespace {

using change::Kind;

enum Effect : uint8_t { kAdds, kEdits, kRemoves };

/// Whether the outcome depends on which of two effects comes first.
constexpr bool order_matters(int first, int second) { return first + second >= kRemoves; }

Effect effect_of(Kind kind) {
  if (kind <= Kind::Namespace || kind == Kind::Deleted || kind >= Kind::Overwritten) return kAdds;
  return kind <= Kind::Attributes || kind == Kind::Units ? kEdits : kRemoves;
}

/// The strongest of an entry's.
Effect effect_of(std::string_view changes) {
  Effect effect = kAdds;
  for (ByteReader in(changes); !in.at_end();) effect = std::max(effect, effect_of(change::read(in).kind));
  return effect;
}

/// A name holds no tab.
std::string key_in_life(const TableName& name, uint64_t life) {
  return fmt::format("{}\t{}{}", name.space, name.table, life == 0 ? "" : fmt::format("\t{}", life));
}

}  // namespace

uint64_t Mirror::life_of(const TableName& name) const {
  const auto space = namespace_drops_.find(name.space);
  const auto table = table_drops_.find(name);
  return std::max(space == namespace_drops_.end() ? 0 : space->second, table == table_drops_.end() ? 0 : table->second);
}

std::string Mirror::key_of(const TableName& name) const { return key_in_life(name, life_of(name)); }

KnownTable Mirror::table(const TableName& name) const {
  KnownTable table{{catalog_.get(name)}, life_of(name), key_of(name)};
  if (const auto history = histories_.find(name); history != histories_.end()) {
    for (const auto& erased : history->second.erased) table.erasures.emplace_back(erased, &erased->erasure);
  }
  return table;
}

std::vector<std::string> Mirror::dropped_keys() const {
  std::vector<std::string> keys;
  keys.reserve(dropped_lives_.size());
  for (const auto& [name, life] : dropped_lives_) keys.push_back(key_in_life(name, life));
  return keys;
}

RangeDeletes Mirror::deletes(const TableName& name) const {
  const auto history = histories_.find(name);
  if (history == histories_.end()) return {};
  RangeDeletes all = history->second.erased;
  for (const auto& overwritten : history->second.overwritten) all.push_back(overwritten.second);
  return all;
}

std::vector<KnownTable> Mirror::tables() const {
  std::vector<KnownTable> all;
  for (const auto& each : catalog_.tables()) all.push_back(table(each->name()));
  return all;
}

bool Mirror::apply(Version version, std::string_view changes) {
  if (is_late(version) && !check_from_) return false;
  const Effect effect = effect_of(changes);
  for (const Effect other : {kAdds, kEdits, kRemoves}) {
    if (order_matters(effect, other) && newest_by_effect_[other] > version) return false;
  }
  newest_by_effect_[effect] = std::max(newest_by_effect_[effect], version);
  for (ByteReader in(changes); !in.at_end(); catalog_.mark_logged()) apply_one(version, in);
  return true;
}

void Mirror::apply_one(Version version, ByteReader& in) {
  const auto [kind, name, life, bytes] = change::read(in);
  ByteReader body(bytes);

  if (kind == Kind::Namespace) return catalog_.add_namespace(name.space);
  if (kind == Kind::DropNamespace) return drop_namespace(name.space, version);
  if (life < life_of(name)) dropped_lives_.emplace(name, life);
  if (life != life_of(name)) return;
  if (kind == Kind::DropTable) return drop(name, version);
  if (kind == Kind::Purged) return note_purged(name, body.varint());

  std::shared_ptr<TableCatalog> table = catalog_.find(name);
  if (!table) table = catalog_.add_table(name);
  if (kind == Kind::Deleted) {
    auto settings = std::make_shared<TableSettings>(*table->settings());
    settings->deleted_cells += body.varint();
    return Catalog::set_settings(*table, std::move(settings));
  }
  if (kind == Kind::Settings) return set_settings(*table, read_settings(body), version);
  if (kind == Kind::Units) return set_units(*table, version, body);
  if (kind == Kind::Attributes) return set_attributes(*table, version, body);
  if (kind == Kind::Erase) return erase(*table, version, bytes);
  if (kind == Kind::Overwritten) return note_overwritten(name, body);
  if (kind == Kind::Retire) return retire(table, version, body);
  add_sensor_columns(*table, version, body);
}

void Mirror::set_settings(TableCatalog& table, TableSettings settings, Version version) {
  Version& newest = histories_[table.name()].settings_version;
  if (version < newest) return;
  newest = version;
  settings.deleted_cells = table.settings()->deleted_cells;
  if (differ_in_retention(*table.settings(), settings)) Catalog::doubt(table, table.sensors().ids());
  Catalog::set_settings(table, std::make_shared<TableSettings>(std::move(settings)));
}

void Mirror::set_units(TableCatalog& table, Version version, ByteReader in) {
  while (!in.at_end()) {
    const std::string_view column = in.text();
    const std::string_view unit = in.text();
    if (!is_late(version) || !table.state_as_writer().units().contains(column)) catalog_.set_unit(table, column, unit);
  }
}

SensorId Mirror::find_or_add_sensor(TableCatalog& table, std::string_view name) {
  const std::optional<SensorId> known = table.sensors().find_as_writer(name);
  return known ? *known : catalog_.add_sensor(table, name);
}

void Mirror::set_attributes(TableCatalog& table, Version version, ByteReader in) {
  const SensorId sensor = find_or_add_sensor(table, in.text());
  while (!in.at_end()) {
    const AttributeChange attribute = read_attribute_change(in);
    if (!is_late(version) || table.state_as_writer().label(sensor, attribute.name) == nullptr)
      catalog_.change_attribute(table, sensor, attribute);
  }
}

void Mirror::add_sensor_columns(TableCatalog& table, Version version, ByteReader in) {
  const SensorId sensor = find_or_add_sensor(table, in.text());
  ColumnSet columns;
  for (size_t left = in.count(); left > 0; --left) {
    const std::string_view name = in.text();
    const std::optional<ColumnId> column = table.columns().find_as_writer(name);
    columns.add(column ? *column : catalog_.add_column(table, name));
  }
  if (table.state_as_writer().has_columns(sensor, columns)) return;
  // The entry does not say when its cells expire, only that they had not when it was made.
  const Time alive_until = has_retention(*table.settings()) ? time_of(version) : kMaxTime;
  catalog_.add_sensor_columns(table, sensor, columns, is_late(version) ? TableState::kInDoubt : alive_until);
}

void Mirror::retire(const std::shared_ptr<TableCatalog>& table, Version version, ByteReader in) {
  const std::optional<SensorId> sensor = table->sensors().find_as_writer(in.text());
  if (!sensor) return;
  if (is_late(version)) return Catalog::doubt(*table, {&*sensor, 1});
  ColumnSet columns;
  for (size_t left = in.count(); left > 0; --left) {
    if (const auto column = table->columns().find_as_writer(in.text())) columns.add(*column);
  }
  catalog_.remove_sensor_columns(*table, *sensor, columns);
  if (version >= check_from_.value_or(0)) return unchecked_[table->name()].push_back({*sensor, columns});
  // Or a start would need room for every name that there has ever been.
  const size_t sensors = table->sensors().size();
  if (catalog_.is_crowded() && (sensors - table->state_as_writer().sensor_count()) * 8 >= sensors)
    forget(table, table->retired(table->state_as_writer()));
}

void Mirror::drop_namespace(const std::string& space, Version version) {
  if (namespace_drops_[space] > version) return;
  catalog_.add_namespace(space);  // Two daemons may have dropped it at once.
  for (const auto& table : catalog_.tables_in(space)) {
    if (life_of(table->name()) < version) drop(table->name(), version);
  }
  namespace_drops_[space] = version;
  if (catalog_.tables_in(space).empty()) catalog_.drop_namespace(space);
}

void Mirror::drop(const TableName& name, Version version) {
  dropped_lives_.emplace(name, life_of(name));
  table_drops_[name] = version;
  histories_.erase(name);
  unchecked_.erase(name);
  if (const auto table = catalog_.find(name)) catalog_.drop_table(*table);
}

void Mirror::erase(TableCatalog& table, Version version, std::string_view bytes) {
  const NamedRange range = NamedRange::read(bytes);
  if (range.sensors) {
    std::vector<SensorId> reached;
    for (const std::string_view name : *range.sensors) {
      if (const auto sensor = table.sensors().find_as_writer(name)) reached.push_back(*sensor);
    }
    Catalog::doubt(table, reached);
  } else {
    Catalog::doubt(table, table.sensors().ids());
  }
  RangeDelete added{key_of(table.name()), Erasure::of(range, version), std::string(bytes), false};
  RangeDeletes& erased = histories_[table.name()].erased;
  std::erase_if(erased, [&](const auto& older) { return added.erasure.covers(older->erasure); });
  erased.push_back(std::make_shared<RangeDelete>(std::move(added)));
}

void Mirror::note_overwritten(const TableName& name, ByteReader in) {
  const Version version = in.varint();
  histories_[name].overwritten[version] = std::make_shared<RangeDelete>(
      RangeDelete{key_of(name), Erasure::of(NamedRange::read(in.rest()), version), std::string(in.rest()), true});
}

void Mirror::note_purged(const TableName& name, Version version) {
  History& history = histories_[name];
  history.overwritten.erase(version);
  std::erase_if(history.erased, [&](const auto& erased) { return erased->erasure.version == version; });
}

std::vector<RefusedRow> Mirror::admit(const Batch& batch, Admission::Moment moment, ByteWriter& changes) {
  admitted_rows_.truncate(0);
  std::vector<RefusedRow> refused = admission_.admit(batch, moment, admitted_rows_);
  for (const NewColumns& added : catalog_.new_columns()) {  // Every new name comes with columns that a sensor gains.
    const auto table = catalog_.find(added.table);
    changes.raw(change::add_sensor_columns(*table, life_of(table->name()), added.sensor, added.columns.list()));
  }
  for (const auto& [id, units] : admission_.notes().units) {
    const auto table = catalog_.find(id);
    changes.raw(change::set_units(table->name(), life_of(table->name()), units));
  }
  for (const auto& [id, sensor, label] : admission_.notes().labels) {
    const auto table = catalog_.find(id);
    changes.raw(
        change::set_attributes(table->name(), life_of(table->name()), table->sensors().name(sensor), {&label, 1}));
  }
  catalog_.mark_logged();
  return refused;
}

std::shared_ptr<TableCatalog> Mirror::own(const std::shared_ptr<const TableCatalog>& table) const {
  auto current = catalog_.find(table->name());
  return current == table ? current : nullptr;
}

KnownTable Mirror::watch(const TableName& name, std::vector<SensorId>& sensors) {
  const auto watched = catalog_.get(name);
  std::erase_if(sensors, [&](SensorId sensor) { return watched->state_as_writer().is_retired(sensor); });
  Catalog::watch(*watched, sensors);
  return table(name);
}

std::string Mirror::settle(const KnownTable& table, std::span<const Liveness> found) {
  const std::shared_ptr<TableCatalog> names = own(table.catalog.table);
  if (!names) return {};
  // Whatever came while they were being looked for may be a delete that has emptied them since.
  if (this->table(names->name()).erasures != table.erasures || names->settings() != table.catalog.state->settings())
    found = {};
  std::string changes;
  for (const Liveness& emptied : catalog_.settle(*names, found))
    changes += change::retire(*names, table.life, emptied.sensor, emptied.columns.list());
  catalog_.mark_logged();
  return changes;
}

void Mirror::find_first_doubt(const TableName& name) {
  if (const auto table = catalog_.find(name)) Catalog::find_first_doubt(*table);
}

std::optional<Mirror::Unchecked> Mirror::unchecked(size_t most) const {
  if (unchecked_.empty()) return std::nullopt;
  const auto& [name, retirements] = *unchecked_.begin();
  Unchecked some{table(name), {}, std::min(most, retirements.size())};
  ColumnSet columns;
  std::vector<SensorId>& sensors = some.cells.sensors;
  for (size_t each = 0; each < some.count; ++each) {
    sensors.push_back(retirements[each].sensor);
    columns.add(retirements[each].columns);
  }
  std::ranges::sort(sensors, {}, [&](SensorId sensor) { return some.table.catalog.table->sensors().name(sensor); });
  sensors.erase(std::unique(sensors.begin(), sensors.end()), sensors.end());
  some.cells.columns = columns.list();
  return some;
}

void Mirror::mark_checked(const Unchecked& checked) {
  if (!own(checked.table.catalog.table)) return;
  const auto retirements = unchecked_.find(checked.table.catalog.table->name());
  retirements->second.erase(retirements->second.begin(), retirements->second.begin() + checked.count);
  if (retirements->second.empty()) unchecked_.erase(retirements);
}

std::optional<Duration> Mirror::forgetting_interval(const KnownTable& table) const {
  return weft::forgetting_interval(catalog_, table.catalog, most_columns_);
}

void Mirror::forget(const std::shared_ptr<const TableCatalog>& table, const RetiredNames& names) {
  if (!own(table) || unchecked_.contains(table->name())) return;
  catalog_.forget(*table, names);
  catalog_.mark_logged();
  Catalog::reuse_ids(*catalog_.get(table->name()));
}

}  // namespace weft::clickhouse
