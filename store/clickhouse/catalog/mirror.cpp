#include "store/clickhouse/catalog/mirror.hpp"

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
};

enum Effect : uint8_t { kAdds, kEdits, kRemoves };

/// Whether the outcome depends on which of two effects comes first.
constexpr bool order_matters(int first, int second) { return first + second >= kRemoves; }

Effect effect_of(Kind kind) { return kind <= Kind::Namespace ? kAdds : kind <= Kind::Attributes ? kEdits : kRemoves; }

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
  const auto names = table.columns();
  out.varint(columns.size());
  for (const ColumnId column : columns) out.text((*names)[column]);
}

/// A name holds no tab.
std::string key_in_life(const TableName& name, uint64_t life) {
  return fmt::format("{}\t{}{}", name.space, name.table, life == 0 ? "" : fmt::format("\t{}", life));
}

bool covers(const Erasure& newer, const Erasure& older) {
  return newer.times.contains(older.times) && std::ranges::includes(newer.columns, older.columns) &&
         (!newer.sensors || (older.sensors && std::ranges::includes(*newer.sensors, *older.sensors)));
}

/// Reads the changes that `Admission` makes. Every new name comes with columns that a sensor gains.
template <typename Visit>
void for_each_added_columns(std::string_view changes, Visit visit) {
  for (ByteReader in(changes); !in.at_end();) {
    const auto change = in.fixed<Change>();
    const TableId table = in.varint();
    if (change == Change::AddSensorColumns) {
      const SensorId sensor = in.varint();
      visit(table, sensor, read_column_set(in));
    } else {
      require(change == Change::Table || change == Change::Column || change == Change::Sensor, "admission only adds");
      change == Change::Table ? void(in.text()) : void(in.varint());
      in.text();
    }
  }
}

}  // namespace

std::string change::add_namespace(const std::string& space) { return encode(Kind::Namespace, {space, ""}, 0); }

std::string change::drop_namespace(const std::string& space) { return encode(Kind::DropNamespace, {space, ""}, 0); }

std::string change::drop_table(const KnownTable& table) {
  return encode(Kind::DropTable, table.catalog->name(), table.life);
}

std::string change::set_settings(const TableName& table, uint64_t life, const TableSettings& settings) {
  ByteWriter body;
  write_settings(settings, body);
  return encode(Kind::Settings, table, life, body);
}

std::string change::set_attributes(const KnownTable& table, std::string_view sensor,
                                   std::span<const AttributeChange> changes) {
  ByteWriter body;
  body.text(sensor);
  for (const AttributeChange& one : changes) write_attribute_change(one, body);
  return encode(Kind::Attributes, table.catalog->name(), table.life, body);
}

std::string change::erase(const KnownTable& table, const Erasure& erasure) {
  ByteWriter body;
  body.times(erasure.times);
  write_columns(*table.catalog, erasure.columns, body);
  body.varint(erasure.sensors ? 1 : 0);
  if (erasure.sensors) {
    for (const SensorId sensor : *erasure.sensors) body.text(table.catalog->sensors().name(sensor));
  }
  return encode(Kind::Erase, table.catalog->name(), table.life, body);
}

uint64_t Mirror::life_of(const TableName& name) const {
  const auto space = namespace_drops_.find(name.space);
  const auto table = table_drops_.find(name);
  return std::max(space == namespace_drops_.end() ? 0 : space->second, table == table_drops_.end() ? 0 : table->second);
}

std::string Mirror::key_of(const TableName& name) const { return key_in_life(name, life_of(name)); }

KnownTable Mirror::table(const TableName& name) const {
  KnownTable table{catalog_.get(name), life_of(name), key_of(name)};
  if (const auto found = erasures_.find(name); found != erasures_.end()) table.erasures = found->second;
  return table;
}

bool Mirror::apply(Version version, std::string_view changes) {
  const Effect effect = effect_of(ByteReader(changes).fixed<Kind>());  // An entry's changes are all of one kind.
  for (const Effect other : {kAdds, kEdits, kRemoves}) {
    if (order_matters(effect, other) && newest_by_effect_[other] > version) return false;
  }
  newest_by_effect_[effect] = std::max(newest_by_effect_[effect], version);
  for (ByteReader in(changes); !in.at_end(); catalog_.mark_logged()) apply_one(version, in);
  return true;
}

void Mirror::apply_one(Version version, ByteReader& in) {
  const auto kind = in.fixed<Kind>();
  expect(kind >= Kind::SensorColumns && kind <= Kind::DropNamespace, "a catalog change that this weftd knows");
  const TableName name{std::string(in.text()), std::string(in.text())};
  const uint64_t life = in.varint();
  ByteReader body(in.text());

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
  if (kind == Kind::Settings) return catalog_.set_settings(*table, read_settings(body));
  if (kind == Kind::Erase) return erase(*table, version, body);
  const SensorId sensor = sensor_named(*table, body.text());
  if (kind == Kind::Attributes) {
    while (!body.at_end()) catalog_.change_attribute(*table, sensor, read_attribute_change(body));
    return;
  }
  ColumnSet columns;
  for (size_t left = body.count(); left > 0; --left) columns.add(column_named(*table, body.text()));
  if (!table->has_columns(sensor, columns)) catalog_.add_sensor_columns(*table, sensor, columns);
}

void Mirror::drop(const TableName& name, Version version) {
  dropped_keys_.insert(key_of(name));
  table_drops_[name] = version;
  erasures_.erase(name);
  if (const auto table = catalog_.find(name)) catalog_.drop_table(*table);
}

void Mirror::erase(const TableCatalog& table, Version version, ByteReader in) {
  Erasure erasure{.version = version, .times = in.times()};
  for (size_t left = in.count(); left > 0; --left) erasure.columns.push_back(column_named(table, in.text()));
  std::ranges::sort(erasure.columns);
  if (in.varint() != 0) {
    std::vector<SensorId>& sensors = erasure.sensors.emplace();
    while (!in.at_end()) sensors.push_back(sensor_named(table, in.text()));
    std::ranges::sort(sensors);
    if (erasure.times == TimeRange{}) {
      const ColumnSet columns = ColumnSet::of(erasure.columns);
      for (const SensorId sensor : sensors) catalog_.remove_sensor_columns(table, sensor, columns);
    }
  }
  auto& erasures = erasures_[table.name()];
  std::erase_if(erasures, [&](const auto& older) { return covers(erasure, *older); });
  erasures.push_back(std::make_shared<Erasure>(std::move(erasure)));
}

SensorId Mirror::sensor_named(const TableCatalog& table, std::string_view name) {
  const auto known = table.sensors().find_as_writer(name);
  return known ? *known : catalog_.add_sensor(table, name);
}

ColumnId Mirror::column_named(const TableCatalog& table, std::string_view name) {
  const auto known = table.find_column(name);
  return known ? *known : catalog_.add_column(table, name);
}

std::vector<RefusedRow> Mirror::admit(const Batch& batch, Admission::Moment moment, ByteWriter& changes) {
  admitted_rows_.truncate(0);
  std::vector<RefusedRow> refused = admission_.admit(batch, moment, admitted_rows_);
  for_each_added_columns(catalog_.unlogged(), [&](TableId id, SensorId sensor, const ColumnSet& columns) {
    const auto table = catalog_.find(id);
    ByteWriter body;
    body.text(table->sensors().name(sensor));
    write_columns(*table, columns.list(), body);
    changes.raw(encode(Kind::SensorColumns, table->name(), life_of(table->name()), body));
  });
  catalog_.mark_logged();
  return refused;
}

}  // namespace weft::clickhouse
