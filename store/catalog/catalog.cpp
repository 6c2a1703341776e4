#include "store/catalog/catalog.hpp"

namespace weft {
namespace {

constexpr size_t kMostLostNames = size_t{1} << 20U;
constexpr std::string_view kLostNamespace = "lost";

std::string stand_in(size_t id) { return fmt::format("lost-{}", id); }

}  // namespace

std::shared_ptr<TableCatalog> Catalog::find(const TableName& name) const {
  const std::lock_guard guard(mutex_);
  const auto found = by_name_.find(name);
  return found == by_name_.end() ? nullptr : found->second;
}

std::shared_ptr<TableCatalog> Catalog::find(TableId table) const {
  const std::lock_guard guard(mutex_);
  const auto found = by_id_.find(table);
  return found == by_id_.end() ? nullptr : found->second;
}

std::shared_ptr<TableCatalog> Catalog::get(const TableName& name) const {
  if (auto table = find(name)) return table;
  const auto others = tables_in(name.space);
  std::vector<std::string_view> names;
  names.reserve(others.size());
  for (const auto& other : others) names.push_back(other->name().table);
  std::string advice = suggestion(name.table, names);
  if (advice.empty() && !names.empty()) advice = "; GET /v1/tables lists those that it has";
  fail(Fault::NotFound, "namespace {} has no table {}{}", in_quotes(name.space), in_quotes(name.table), advice);
}

std::vector<std::string> Catalog::namespaces() const {
  const std::lock_guard guard(mutex_);
  return {namespaces_.begin(), namespaces_.end()};
}

std::vector<std::shared_ptr<TableCatalog>> Catalog::tables_in(const std::string& space) const {
  const std::lock_guard guard(mutex_);
  if (!namespaces_.contains(space)) {
    fail(Fault::NotFound, "there is no namespace {}; the first write to it creates it", in_quotes(space));
  }
  std::vector<std::shared_ptr<TableCatalog>> tables;
  for (auto table = by_name_.lower_bound({space, ""}); table != by_name_.end() && table->first.space == space;
       ++table) {
    tables.push_back(table->second);
  }
  return tables;
}

std::vector<std::shared_ptr<TableCatalog>> Catalog::tables() const {
  const std::lock_guard guard(mutex_);
  std::vector<std::shared_ptr<TableCatalog>> tables;
  tables.reserve(by_name_.size());
  for (const auto& entry : by_name_) tables.push_back(entry.second);
  return tables;
}

SensorId Catalog::check_attributes(const TableCatalog& table, std::string_view id,
                                   std::span<const AttributeChange> changes) const {
  const auto sensor = table.sensors().find(id);
  if (!sensor) {
    fail(Fault::NotFound, "table {} has no sensor {}; its first reading creates it", in_quotes(table.name().table),
         in_quotes(id));
  }
  if (!has_room() &&
      std::ranges::any_of(changes, [](const AttributeChange& change) { return change.value.has_value(); })) {
    fail(Fault::TooLarge, "the memory budget has no room for more attributes; raise `memory`");
  }
  return *sensor;
}

/// Live changes take effect by being replayed, so that a restart cannot arrive at anything else.
template <typename Write>
void Catalog::record(Write write) {
  const size_t start = unlogged_.size();
  write(ChangeWriter(unlogged_));
  apply(unlogged_.view().substr(start));
}

void Catalog::add_namespace(std::string_view name) {
  if (!namespaces_.contains(std::string(name))) record([&](ChangeWriter out) { out.space(Change::Namespace, name); });
}

void Catalog::drop_namespace(std::string_view name) {
  record([&](ChangeWriter out) { out.space(Change::DropNamespace, name); });
}

std::shared_ptr<TableCatalog> Catalog::add_table(const TableName& name) {
  record([&](ChangeWriter out) { out.table(used_table_ids_, name); });
  return find(name);
}

void Catalog::drop_table(const TableCatalog& table) {
  record([&](ChangeWriter out) { out.drop_table(table.id()); });
  has_unlogged_drop_ = true;
}

void Catalog::set_settings(const TableCatalog& table, const TableSettings& settings) {
  record([&](ChangeWriter out) { out.settings(table.id(), settings); });
}

ColumnId Catalog::add_column(const TableCatalog& table, std::string_view name) {
  const ColumnId column = table.column_count();
  record([&](ChangeWriter out) { out.name(Change::Column, table.id(), column, name); });
  return column;
}

SensorId Catalog::add_sensor(const TableCatalog& table, std::string_view name) {
  const SensorId sensor = table.sensors().size();
  record([&](ChangeWriter out) { out.name(Change::Sensor, table.id(), sensor, name); });
  return sensor;
}

void Catalog::add_sensor_columns(const TableCatalog& table, SensorId sensor, const ColumnSet& columns) {
  record([&](ChangeWriter out) { out.sensor_columns(Change::AddSensorColumns, table.id(), sensor, columns); });
}

void Catalog::remove_sensor_columns(const TableCatalog& table, SensorId sensor, const ColumnSet& columns) {
  record([&](ChangeWriter out) { out.sensor_columns(Change::RemoveSensorColumns, table.id(), sensor, columns); });
}

void Catalog::change_attribute(const TableCatalog& table, SensorId sensor, const AttributeChange& change) {
  record([&](ChangeWriter out) { out.attribute(table.id(), sensor, change); });
}

void Catalog::vouch_for(TableId table, SensorId sensor, const ColumnSet& columns) {
  const auto known = by_id_.find(table);
  if (known != by_id_.end() && sensor < known->second->sensors().size() && known->second->has_columns(sensor, columns))
    return;
  record([&](ChangeWriter out) { out.sensor_columns(Change::AddSensorColumns, table, sensor, columns); });
}

TableCatalog& Catalog::define_table(TableId table, TableName name) {
  const std::lock_guard guard(mutex_);
  std::shared_ptr<TableCatalog>& defined = by_id_[table];
  if (!defined) {
    defined = std::make_shared<TableCatalog>(table, std::move(name), pool_);
    namespaces_.insert(defined->name().space);
    std::shared_ptr<TableCatalog>& named = by_name_[defined->name()];
    if (named) by_id_.erase(named->id());  // The log lost the drop that freed the name.
    named = by_id_[table];
    used_table_ids_ = std::max(used_table_ids_, table + 1);
  }
  return *by_id_[table];
}

void Catalog::stand_in_for_sensors(TableCatalog& table, size_t count) {
  expect(count <= table.sensors().size() + kMostLostNames, "a known sensor");
  while (table.sensors().size() < count) table.add_sensor(stand_in(table.sensors().size()));
}

void Catalog::stand_in_for_columns(TableCatalog& table, size_t count) {
  expect(count <= table.column_count() + kMostLostNames, "a known column");
  while (table.column_count() < count) table.add_column(stand_in(table.column_count()));
}

void Catalog::apply(std::string_view changes) {
  for (ByteReader in(changes); !in.at_end();) {
    const auto change = in.fixed<Change>();
    if (change == Change::Namespace || change == Change::DropNamespace) {
      const std::string name(in.text());
      const std::lock_guard guard(mutex_);
      if (change == Change::Namespace) {
        namespaces_.insert(name);
      } else {
        namespaces_.erase(name);
      }
      continue;
    }
    const TableId table = in.varint_up_to(INT32_MAX);
    if (change == Change::UsedTableIds) {
      used_table_ids_ = std::max(used_table_ids_, table);
    } else if (change == Change::Table) {
      define_table(table, {std::string(in.text()), std::string(in.text())});
    } else {
      const auto known = by_id_.find(table);
      apply_to_table(
          change,
          known != by_id_.end() ? *known->second : define_table(table, {std::string(kLostNamespace), stand_in(table)}),
          in);
    }
  }
}

void Catalog::apply_to_table(Change change, TableCatalog& table, ByteReader& in) {
  if (change == Change::DropTable) {
    const std::lock_guard guard(mutex_);
    by_name_.erase(table.name());
    by_id_.erase(TableId{table.id()});
    dropped_ = true;
    return;
  }
  if (change == Change::Settings) return table.set_settings(read_settings(in));

  const uint32_t id = in.varint_up_to(INT32_MAX);
  if (change == Change::Column) {
    stand_in_for_columns(table, id);
    if (const std::string_view name = in.text(); id == table.column_count()) table.add_column(name);
    return;
  }
  if (change == Change::Sensor) {
    stand_in_for_sensors(table, id);
    if (const std::string_view name = in.text(); id == table.sensors().size()) table.add_sensor(name);
    return;
  }

  stand_in_for_sensors(table, id + 1);
  if (change == Change::Attribute) return table.attributes_.change(id, read_attribute_change(in));
  expect(change == Change::AddSensorColumns || change == Change::RemoveSensorColumns, "a known catalog change");
  const ColumnSet changed = read_column_set(in);
  ColumnSet columns = table.columns_of(id);
  if (change == Change::AddSensorColumns) {
    stand_in_for_columns(table, changed.words.size() * 64 - std::countl_zero(changed.words.back()));
    columns.add(changed);
  } else {
    columns.remove(changed);
  }
  table.set_columns(id, columns);
}

ByteWriter Catalog::whole() const {
  ByteWriter bytes;
  ChangeWriter out(bytes);
  out.used_table_ids(used_table_ids_);
  for (const std::string& name : namespaces_) out.space(Change::Namespace, name);
  for (const auto& [name, table] : by_name_) {
    out.table(table->id(), name);
    out.settings(table->id(), *table->settings());
    for (ColumnId column = 0; column < table->column_count(); ++column) {
      out.name(Change::Column, table->id(), column, table->column_names_[column]);
    }
    for (SensorId sensor = 0; sensor < table->sensors().size(); ++sensor) {
      out.name(Change::Sensor, table->id(), sensor, table->sensors().name(sensor));
      out.sensor_columns(Change::AddSensorColumns, table->id(), sensor,
                         ColumnSet::of(table->columns_of(sensor).list()));
    }
    for (const auto& [sensor, changes] : table->attributes().changes()) {
      for (const AttributeChange& change : changes) out.attribute(table->id(), sensor, change);
    }
  }
  return bytes;
}

}  // namespace weft
