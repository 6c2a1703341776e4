#include "store/catalog/catalog.hpp"
#include "store/model/limits.hpp"

// What each change does to the catalog, and the changes that make up a whole one.

namespace weft {
namespace {

/// How far past the last known id another may lie. Bounds what damaged bytes can make it allocate.
constexpr size_t kLongestGap = size_t{1} << 26U;
constexpr size_t kNamespaceBytes = 96;
constexpr size_t kWholePartBytes = 256 * kKiB;
constexpr std::string_view kLostNamespace = "lost";

std::string stand_in(CatalogId auto id) { return fmt::format("lost-{}", number_of(id)); }

template <typename Id>
void add_name(NameTable<Id>& names, Id id, std::string_view name) {
  expect(number_of(id) <= names.id_limit() + kLongestGap, "a known id");
  if (!names.has(id)) names.add(id, name);
}

template <typename Id>
void stand_in_if_lost(NameTable<Id>& names, Id id) {
  if (!names.has(id)) add_name(names, id, stand_in(id));
}

RetiredNames as_retired(SensorId sensor) { return {.sensors = {sensor}}; }
RetiredNames as_retired(ColumnId column) { return {.columns = {column}}; }

}  // namespace

std::shared_ptr<TableCatalog> Catalog::define_table(TableId table, TableName name) {
  // A commit that failed may yet be on the disk, before the one that repeats its changes.
  if (dropped_tables_.contains(table)) return std::make_shared<TableCatalog>(table, std::move(name), pool_);
  // A start may know the table from the manifest, and then replay an earlier drop of its namespace.
  apply_to_namespace(Change::Namespace, name.space);
  if (auto known = find(table)) return known;
  const auto defined = std::make_shared<TableCatalog>(table, std::move(name), pool_);
  used_table_ids_ = std::max(used_table_ids_, number_of(table) + 1);

  const std::lock_guard guard(mutex_);
  std::shared_ptr<TableCatalog>& named = by_name_[defined->name()];
  if (named) by_id_.erase(named->id());  // The log lost the drop that freed the name.
  return named = by_id_[table] = defined;
}

void Catalog::apply(std::string_view changes) {
  for (ByteReader in(changes); !in.at_end();) {
    const auto change = in.fixed<Change>();
    if (change == Change::Namespace || change == Change::DropNamespace) {
      apply_to_namespace(change, std::string(in.text()));
      continue;
    }
    const auto table = in.id<TableId>();
    if (change == Change::UsedTableIds) {
      used_table_ids_ = std::max(used_table_ids_, number_of(table));
    } else if (change == Change::Table) {
      define_table(table, {std::string(in.text()), std::string(in.text())});
    } else if (const auto known = by_id_.find(table); known != by_id_.end()) {
      apply_to_table(change, known->second, in);
    } else {
      apply_to_table(change, define_table(table, {std::string(kLostNamespace), stand_in(table)}), in);
    }
  }
}

void Catalog::apply_to_namespace(Change change, const std::string& name) {
  const size_t bytes = kNamespaceBytes + name.size();
  const std::lock_guard guard(mutex_);
  if (change == Change::Namespace) {
    if (namespaces_.insert(name).second) namespace_memory_.force_resize(namespace_memory_.bytes() + bytes);
  } else if (namespaces_.erase(name) > 0) {
    namespace_memory_.force_resize(namespace_memory_.bytes() - bytes);
  }
}

void Catalog::apply_to_table(Change change, std::shared_ptr<TableCatalog> table, ByteReader& in) {
  if (change == Change::DropTable) {
    if (!dropped_tables_.insert(table->id()).second) return;
    const std::lock_guard guard(mutex_);
    by_name_.erase(table->name());
    by_id_.erase(table->id());
  } else if (change == Change::Settings) {
    set_settings(*table, std::make_shared<TableSettings>(read_settings(in)));
  } else if (change == Change::Unit) {
    const std::string_view column = in.text();
    const std::string_view unit = in.text();
    table->change_state([&](TableState& state) { state.set_unit(column, unit); });
  } else if (change == Change::Forget) {
    apply_forget(*table, read_retired_names(in));
  } else if (change == Change::Column) {
    const auto column = in.id<ColumnId>();
    apply_name(std::move(table), column, in.text());
  } else if (change == Change::Sensor) {
    const auto sensor = in.id<SensorId>();
    apply_name(std::move(table), sensor, in.text());
  } else {
    apply_to_sensor(change, *table, in);
  }
}

template <typename Id>
void Catalog::apply_name(std::shared_ptr<TableCatalog> table, Id id, std::string_view name) {
  const auto names = [&]() -> NameTable<Id>& {
    return std::get<NameTable<Id>&>(std::tie(table->sensors_, table->columns_));
  };
  if (names().is_named(id, name)) return;
  // If the name or the id is taken, the log lost the change that forgot its holder.
  if (const auto holder = names().find_as_writer(name)) table = apply_forget(*table, as_retired(*holder));
  if (names().has(id)) table = apply_forget(*table, as_retired(id));
  add_name(names(), id, name);
  table->count_memory();
}

std::shared_ptr<TableCatalog> Catalog::apply_forget(const TableCatalog& table, RetiredNames names) {
  const auto is_in_use = [&](auto id) { return !table.state_as_writer().is_retired(id); };
  std::erase_if(names.sensors, is_in_use);
  std::erase_if(names.columns, is_in_use);
  auto copy = std::make_shared<TableCatalog>(table, names, pool_);
  if (dropped_tables_.contains(copy->id())) return copy;
  has_forgotten_ = true;
  ++removals_;
  const std::lock_guard guard(mutex_);
  return by_name_[copy->name()] = by_id_[copy->id()] = copy;
}

void Catalog::apply_to_sensor(Change change, TableCatalog& table, ByteReader& in) {
  const auto sensor = in.id<SensorId>();
  stand_in_if_lost(table.sensors_, sensor);
  if (change == Change::Attribute) {
    const AttributeChange attribute = read_attribute_change(in);
    table.change_state([&](TableState& state) { state.change_label(sensor, attribute); });
  } else if (change == Change::AliveUntil) {
    const Time time = in.signed_varint();
    table.change_state([&](TableState& state) { state.set_alive_until(sensor, time); });
  } else if (change == Change::RemoveSensorColumns) {
    const ColumnSet removed = read_column_set(in);
    ++removals_;
    table.change_state(
        [&](TableState& state) { state.set_columns(sensor, state.columns_of(sensor).without(removed)); });
  } else {
    expect(change == Change::AddSensorColumns, "a known catalog change");
    ColumnSet columns = read_column_set(in);
    columns.for_each([&](ColumnId column) { stand_in_if_lost(table.columns_, column); });
    columns.add(table.state_as_writer().columns_of(sensor));
    table.change_state([&](TableState& state) { state.set_columns(sensor, columns); });
  }
}

void Catalog::write_whole(const std::function<void(std::string_view)>& write) const {
  ByteWriter bytes;
  const auto out = [&] {
    if (bytes.size() >= kWholePartBytes) {
      write(bytes.view());
      bytes.truncate(0);
    }
    return ChangeWriter(bytes);
  };
  out().used_table_ids(used_table_ids_);
  for (const std::string& name : namespaces_) out().space(Change::Namespace, name);
  for (const auto& [name, table] : by_name_) {
    const TableId id = table->id();
    const TableState& state = table->state_as_writer();
    out().table(id, name);
    out().settings(id, *state.settings());
    for (const auto& [column, unit] : state.units()) out().unit(id, column, unit);
    for (const ColumnId column : table->columns().ids()) out().name(id, column, table->columns().name(column));
    for (const SensorId sensor : table->sensors().ids()) {
      out().name(id, sensor, table->sensors().name(sensor));
      out().sensor_columns(Change::AddSensorColumns, id, sensor, state.columns_of(sensor));
      if (const Time time = state.alive_until(sensor); time != kMaxTime) out().alive_until(id, sensor, time);
      for (const Attribute& label : state.labels(sensor)) out().attribute(id, sensor, {label.name, label.value});
    }
  }
  write(bytes.view());
}

}  // namespace weft
