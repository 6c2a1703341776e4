#include "store/clickhouse/catalog/mirror.hpp"

#include "store/upkeep/forgetting.hpp"
#include "store/view/hidden_by_settings.hpp"

namespace weft::clickhouse {
namespace {

/// The numbers are stored. A change is its kind, a namespace, a table, that table's life, and the kind's own bytes.
enum class Kind : uint8_t {
  SensorColumns = 1,
  Namespace = 2,
  Settings = 3,
  Attributes = 4,
  Erase = 5,
  DropTable = 6,
  DropNamespace = 7,
  Retire = 8,
  Deleted = 9,
  Units = 10,
};

enum Effect : uint8_t { kAdds, kEdits, kRemoves };

/// Whether the outcome depends on which of two effects comes first.
constexpr bool order_matters(int first, int second) { return first + second >= kRemoves; }

Effect effect_of(Kind kind) {
  if (kind <= Kind::Namespace || kind == Kind::Deleted) return kAdds;
  return kind <= Kind::Attributes || kind == Kind::Units ? kEdits : kRemoves;
}

struct DecodedChange {
  Kind kind;
  TableName table;
  uint64_t life;
  std::string_view body;
};

DecodedChange decode(ByteReader& in) {
  const auto kind = in.fixed<Kind>();
  expect(kind >= Kind::SensorColumns && kind <= Kind::Units, "a catalog change that this weftd knows");
  return {kind, {std::string(in.text()), std::string(in.text())}, in.varint(), in.text()};
}

/// The strongest of an entry's.
Effect effect_of(std::string_view changes) {
  Effect effect = kAdds;
  for (ByteReader in(changes); !in.at_end();) effect = std::max(effect, effect_of(decode(in).kind));
  return effect;
}

std::string encode(Kind kind, const TableName& table, uint64_t life, const ByteWriter& body = {}) {
  ByteWriter out;
  out.fixed(kind);
  out.text(table.space);
  out.text(table.table);
  out.varint(life);
  out.text(body.view());
  return std::string(out.view());
}

void write_columns(const TableCatalog& table, std::span<const ColumnId> columns, ByteWriter& out) {
  out.varint(columns.size());
  for (const ColumnId column : columns) out.text(table.columns().name(column));
}

/// `SensorColumns` or `Retire`.
std::string encode_columns(Kind kind, const TableCatalog& table, uint64_t life, SensorId sensor,
                           std::span<const ColumnId> columns) {
  ByteWriter body;
  body.text(table.sensors().name(sensor));
  write_columns(table, columns, body);
  return encode(kind, table.name(), life, body);
}

/// A name holds no tab.
std::string key_in_life(const TableName& name, uint64_t life) {
  return fmt::format("{}\t{}{}", name.space, name.table, life == 0 ? "" : fmt::format("\t{}", life));
}

bool covers(const Erasure& newer, const Erasure& older) {
  return newer.times.contains(older.times) && std::ranges::includes(newer.columns, older.columns) &&
         (!newer.sensors || (older.sensors && std::ranges::includes(*newer.sensors, *older.sensors)));
}

}  // namespace

Erasure Erasure::of(const Tombstone& tombstone, const TableCatalog& table, Version version) {
  Erasure erasure{.version = version, .times = tombstone.times};
  for (const ColumnId column : tombstone.columns) erasure.columns.push_back(hash_of(table.columns().name(column)));
  std::ranges::sort(erasure.columns);
  return erasure;
}

std::string change::add_namespace(const std::string& space) { return encode(Kind::Namespace, {space, ""}, 0); }

std::string change::drop_namespace(const std::string& space) { return encode(Kind::DropNamespace, {space, ""}, 0); }

std::string change::drop_table(const KnownTable& table) {
  return encode(Kind::DropTable, table.catalog.table->name(), table.life);
}

std::string change::set_settings(const TableName& table, uint64_t life, const TableSettings& settings) {
  ByteWriter body;
  write_settings(settings, body);
  return encode(Kind::Settings, table, life, body);
}

std::string change::set_units(const TableName& table, uint64_t life, const Units& changes) {
  ByteWriter body;
  for (const auto& [column, unit] : changes) {
    body.text(column);
    body.text(unit);
  }
  return encode(Kind::Units, table, life, body);
}

std::string change::set_attributes(const TableName& table, uint64_t life, std::string_view sensor,
                                   std::span<const AttributeChange> changes) {
  ByteWriter body;
  body.text(sensor);
  for (const AttributeChange& one : changes) write_attribute_change(one, body);
  return encode(Kind::Attributes, table, life, body);
}

std::string change::add_sensor_columns(const KnownTable& table, SensorId sensor, std::span<const ColumnId> columns) {
  return encode_columns(Kind::SensorColumns, *table.catalog.table, table.life, sensor, columns);
}

std::string change::erase(const KnownTable& table, const Selection& cells) {
  const TableCatalog& names = *table.catalog.table;
  ByteWriter body;
  body.times(cells.times);
  write_columns(names, cells.columns, body);
  body.varint(cells.sensors.empty() ? 0 : 1);
  for (const SensorId sensor : cells.sensors) body.text(names.sensors().name(sensor));
  return encode(Kind::Erase, names.name(), table.life, body);
}

std::string change::count_deleted(const KnownTable& table, uint64_t cells) {
  ByteWriter body;
  body.varint(cells);
  return encode(Kind::Deleted, table.catalog.table->name(), table.life, body);
}

uint64_t Mirror::life_of(const TableName& name) const {
  const auto space = namespace_drops_.find(name.space);
  const auto table = table_drops_.find(name);
  return std::max(space == namespace_drops_.end() ? 0 : space->second, table == table_drops_.end() ? 0 : table->second);
}

std::string Mirror::key_of(const TableName& name) const { return key_in_life(name, life_of(name)); }

KnownTable Mirror::table(const TableName& name) const {
  KnownTable table{{catalog_.get(name)}, life_of(name), key_of(name)};
  if (const auto found = erasures_.find(name); found != erasures_.end()) table.erasures = found->second;
  return table;
}

std::vector<KnownTable> Mirror::tables() const {
  std::vector<KnownTable> all;
  for (const auto& each : catalog_.tables()) all.push_back(table(each->name()));
  return all;
}

bool Mirror::apply(Version version, std::string_view changes) {
  const Effect effect = effect_of(changes);
  for (const Effect other : {kAdds, kEdits, kRemoves}) {
    if (order_matters(effect, other) && newest_by_effect_[other] > version) return false;
  }
  newest_by_effect_[effect] = std::max(newest_by_effect_[effect], version);
  for (ByteReader in(changes); !in.at_end(); catalog_.mark_logged()) apply_one(version, in);
  return true;
}

void Mirror::apply_one(Version version, ByteReader& in) {
  const auto [kind, name, life, bytes] = decode(in);
  ByteReader body(bytes);

  if (kind == Kind::Namespace) return catalog_.add_namespace(name.space);
  if (kind == Kind::DropNamespace) {
    catalog_.add_namespace(name.space);  // Two daemons may have dropped it at once.
    for (const auto& table : catalog_.tables_in(name.space)) drop(table->name(), version);
    namespace_drops_[name.space] = version;
    return catalog_.drop_namespace(name.space);
  }
  if (life < life_of(name)) dropped_keys_.insert(key_in_life(name, life));
  if (life != life_of(name)) return;
  if (kind == Kind::DropTable) return drop(name, version);

  std::shared_ptr<TableCatalog> table = catalog_.find(name);
  if (!table) table = catalog_.add_table(name);
  if (kind == Kind::Settings || kind == Kind::Deleted) {
    auto settings = std::make_shared<TableSettings>(kind == Kind::Settings ? read_settings(body) : *table->settings());
    settings->deleted_cells = table->settings()->deleted_cells + (kind == Kind::Deleted ? body.varint() : 0);
    if (differ_in_retention(*table->settings(), *settings)) Catalog::doubt(*table, table->sensors().ids());
    return Catalog::set_settings(*table, std::move(settings));
  }
  if (kind == Kind::Units) {
    while (!body.at_end()) {
      const std::string_view column = body.text();
      catalog_.set_unit(*table, column, body.text());
    }
    return;
  }
  if (kind == Kind::Erase) return erase(*table, version, body);
  if (kind == Kind::Retire) return retire(table, version, body);
  if (kind == Kind::SensorColumns) return add_sensor_columns(*table, version, body);
  const std::string_view id = body.text();
  const std::optional<SensorId> known = table->sensors().find_as_writer(id);
  const SensorId sensor = known ? *known : catalog_.add_sensor(*table, id);
  while (!body.at_end()) catalog_.change_attribute(*table, sensor, read_attribute_change(body));
}

void Mirror::add_sensor_columns(TableCatalog& table, Version version, ByteReader in) {
  const std::string_view id = in.text();
  const std::optional<SensorId> known = table.sensors().find_as_writer(id);
  const SensorId sensor = known ? *known : catalog_.add_sensor(table, id);
  ColumnSet columns;
  for (size_t left = in.count(); left > 0; --left) {
    const std::string_view name = in.text();
    const std::optional<ColumnId> column = table.columns().find_as_writer(name);
    columns.add(column ? *column : catalog_.add_column(table, name));
  }
  if (table.state_as_writer().has_columns(sensor, columns)) return;
  // The entry does not say when its cells expire, only that they had not when it was made.
  catalog_.add_sensor_columns(table, sensor, columns, has_retention(*table.settings()) ? time_of(version) : kMaxTime);
}

void Mirror::retire(const std::shared_ptr<TableCatalog>& table, Version version, ByteReader in) {
  const std::optional<SensorId> sensor = table->sensors().find_as_writer(in.text());
  if (!sensor) return;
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

void Mirror::drop(const TableName& name, Version version) {
  dropped_keys_.insert(key_of(name));
  table_drops_[name] = version;
  erasures_.erase(name);
  unchecked_.erase(name);
  if (const auto table = catalog_.find(name)) catalog_.drop_table(*table);
}

void Mirror::erase(TableCatalog& table, Version version, ByteReader in) {
  Erasure erasure{.version = version, .times = in.times()};
  for (size_t left = in.count(); left > 0; --left) erasure.columns.push_back(hash_of(in.text()));
  std::ranges::sort(erasure.columns);
  std::vector<SensorId> reached;
  if (in.varint() != 0) {
    std::vector<NameHash>& sensors = erasure.sensors.emplace();
    while (!in.at_end()) {
      const std::string_view name = in.text();
      sensors.push_back(hash_of(name));
      if (const auto sensor = table.sensors().find_as_writer(name)) reached.push_back(*sensor);
    }
    std::ranges::sort(sensors);
  }
  Catalog::doubt(table, erasure.sensors ? reached : table.sensors().ids());
  auto& erasures = erasures_[table.name()];
  std::erase_if(erasures, [&](const auto& older) { return covers(erasure, *older); });
  erasures.push_back(std::make_shared<Erasure>(std::move(erasure)));
}

std::vector<RefusedRow> Mirror::admit(const Batch& batch, Admission::Moment moment, ByteWriter& changes) {
  admitted_rows_.truncate(0);
  std::vector<RefusedRow> refused = admission_.admit(batch, moment, admitted_rows_);
  for (const NewColumns& added : catalog_.new_columns()) {  // Every new name comes with columns that a sensor gains.
    const auto table = catalog_.find(added.table);
    changes.raw(
        encode_columns(Kind::SensorColumns, *table, life_of(table->name()), added.sensor, added.columns.list()));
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
    changes += encode_columns(Kind::Retire, *names, table.life, emptied.sensor, emptied.columns.list());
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
