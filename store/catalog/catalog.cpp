#include "store/catalog/catalog.hpp"

// Looking things up in the catalog, and changing it. catalog_replay.cpp has what each change does.

namespace weft {
namespace {

constexpr double kNearlyFull = 0.9;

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

std::vector<Attribute> Catalog::attributes_of(const TableName& name, std::string_view id) const {
  const auto table = find(name);
  const std::optional<SensorId> sensor = table ? table->sensors().find(id) : std::nullopt;
  return sensor ? table->attributes().of(*sensor, *table->state()) : attributes_in(id);
}

void Catalog::clear_indexes() const {
  for (const auto& table : tables()) table->attributes().clear();
}

bool Catalog::has_room(size_t bytes) const {
  if (pool_.used_bytes() + bytes >= pool_.capacity_bytes()) clear_indexes();
  return pool_.used_bytes() + bytes < pool_.capacity_bytes();
}

std::optional<std::string> Catalog::problem() const {
  const double share = static_cast<double>(pool_.used_bytes()) / static_cast<double>(pool_.capacity_bytes());
  if (share < kNearlyFull) return std::nullopt;
  return fmt::format(
      "the catalog is {:.0f}% full, and at 100% new names are refused; raise `memory`, or delete sensors", 100 * share);
}

void Catalog::check_namespace(const std::string& name) const {
  if (has_room()) return;
  const std::lock_guard guard(mutex_);
  if (!namespaces_.contains(name)) {
    fail(Fault::TooLarge, "the memory budget has no room for another namespace; raise `memory`");
  }
}

void Catalog::check_settings(const TableCatalog* table, const TableSettings& settings) const {
  if (table == nullptr && !has_room()) {
    fail(Fault::TooLarge, "the memory budget has no room for another table; raise `memory`");
  }
  // A few families are always let in, since their retention may be what makes room.
  constexpr size_t kFewFamiliesBytes = 2048;
  const size_t allowed = std::max(kFewFamiliesBytes, table == nullptr ? 0 : size_bytes(*table->settings()));
  if (size_bytes(settings) > allowed && pool_.used_bytes() + size_bytes(settings) - allowed > pool_.capacity_bytes()) {
    fail(Fault::TooLarge, "the memory budget has no room for so many families; raise `memory`");
  }
}

Units Catalog::checked_units(const CatalogSnapshot& table, const Units& changes, UnitSource source,
                             size_t most_units) const {
  const Units& units = table.state->units();
  Units kept;
  size_t count = units.size();
  size_t bytes = 0;
  for (const auto& [column, unit] : changes) {
    const auto old = units.find(column);
    const bool is_new = old == units.end();
    if (is_new ? unit.empty() : old->second == unit) continue;
    if (source == UnitSource::Sender && (!is_new || !table.table->columns().find(column))) continue;
    count = count + (is_new ? 1 : 0) - (unit.empty() ? 1 : 0);
    bytes += is_new ? label_bytes(column, unit) : 0;
    kept.emplace(column, unit);
  }
  if (bytes == 0 || (count <= most_units && has_room(bytes))) return kept;
  if (source == UnitSource::Sender) return {};
  if (count > most_units) fail(Fault::TooLarge, "a table may have at most {} units; set some to null", most_units);
  fail(Fault::TooLarge, "the memory budget has no room for more units; raise `memory`");
}

void Catalog::check_attributes(const CatalogSnapshot& table, std::span<const AttributeEdit> edits) const {
  size_t bytes = 0;
  for (const AttributeEdit& edit : edits) {
    for (const std::string& id : edit.sensors) {
      const std::optional<SensorId> sensor = table.table->sensors().find(id);
      for (const auto& [name, value] : edit.changes) {
        if (!sensor || !value) continue;
        const std::string* const old = table.state->label(*sensor, name);
        bytes += old == nullptr ? label_bytes(name, *value) : value->size() - std::min(value->size(), old->size());
      }
    }
  }
  if (bytes > 0 && !has_room(bytes))
    fail(Fault::TooLarge, "the memory budget has no room for more attributes; raise `memory`");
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
  record([&](ChangeWriter out) { out.table(TableId{used_table_ids_}, name); });
  return find(name);
}

void Catalog::drop_table(const TableCatalog& table) {
  record([&](ChangeWriter out) { out.drop_table(table.id()); });
  has_unlogged_drop_ = true;
}

ColumnId Catalog::add_column(TableCatalog& table, std::string_view name) {
  const ColumnId column = table.columns_.next_id();
  record([&](ChangeWriter out) { out.name(table.id(), column, name); });
  return column;
}

SensorId Catalog::add_sensor(TableCatalog& table, std::string_view name) {
  const SensorId sensor = table.sensors_.next_id();
  record([&](ChangeWriter out) { out.name(table.id(), sensor, name); });
  return sensor;
}

void Catalog::set_alive_until(const TableCatalog& table, SensorId sensor, Time time) {
  if (time == table.state_as_writer().alive_until(sensor)) return;
  record([&](ChangeWriter out) { out.alive_until(table.id(), sensor, time); });
}

void Catalog::add_sensor_columns(const TableCatalog& table, SensorId sensor, const ColumnSet& columns,
                                 Time alive_until) {
  record([&](ChangeWriter out) { out.sensor_columns(Change::AddSensorColumns, table.id(), sensor, columns); });
  set_alive_until(table, sensor, std::min(alive_until, table.state_as_writer().alive_until(sensor)));
  new_columns_.push_back({table.id(), sensor, columns});
}

void Catalog::remove_sensor_columns(const TableCatalog& table, SensorId sensor, const ColumnSet& columns) {
  record([&](ChangeWriter out) { out.sensor_columns(Change::RemoveSensorColumns, table.id(), sensor, columns); });
  while (table.state_as_writer().is_retired(sensor) && !table.state_as_writer().labels(sensor).empty()) {
    change_attribute(table, sensor, {table.state_as_writer().labels(sensor).back().name});
  }
}

void Catalog::change_attribute(const TableCatalog& table, SensorId sensor, const AttributeChange& change) {
  record([&](ChangeWriter out) { out.attribute(table.id(), sensor, change); });
}

void Catalog::set_unit(const TableCatalog& table, std::string_view column, std::string_view unit) {
  record([&](ChangeWriter out) { out.unit(table.id(), column, unit); });
}

void Catalog::forget(const TableCatalog& table, const RetiredNames& names) {
  record([&](ChangeWriter out) { out.forget(table.id(), names); });
}

void Catalog::set_settings(TableCatalog& table, std::shared_ptr<const TableSettings> settings) {
  table.change_state([&](TableState& state) { state.set_settings(std::move(settings)); });
}

void Catalog::doubt(TableCatalog& table, std::span<const SensorId> sensors) {
  table.change_state([&](TableState& state) {
    for (const SensorId sensor : sensors) state.set_alive_until(sensor, TableState::kInDoubt);
  });
}

void Catalog::reuse_ids(TableCatalog& table) {
  table.sensors_.release_gaps();
  table.columns_.release_gaps();
  table.count_memory();
}

void Catalog::watch(TableCatalog& table, std::span<const SensorId> sensors) {
  table.watched_ = {};
  for (const SensorId sensor : sensors) table.watched_.try_emplace(sensor);
}

std::vector<Liveness> Catalog::settle(TableCatalog& table, std::span<const Liveness> found) {
  const auto written = std::exchange(table.watched_, {});
  std::vector<Liveness> emptied;
  for (const Liveness& liveness : found) {
    const ColumnSet unseen = table.state_as_writer().columns_of(liveness.sensor).without(liveness.columns);
    const ColumnSet empty = unseen.without(written.at(liveness.sensor));
    if (!empty.empty()) emptied.push_back({liveness.sensor, empty});
    // When a column that was written meanwhile expires is left to the next look.
    if (empty.contains(unseen) && !liveness.columns.empty()) {
      set_alive_until(table, liveness.sensor, liveness.alive_until);
    }
  }
  return emptied;
}

void Catalog::find_first_doubt(TableCatalog& table) {
  table.change_state([](TableState& state) { state.find_first_doubt(); });
}

void Catalog::restore_lost_names(TableId table, SensorId sensor, const ColumnSet& columns) {
  const auto known = by_id_.find(table);
  if (known != by_id_.end() && known->second->state_as_writer().has_columns(sensor, columns)) return;
  record([&](ChangeWriter out) {
    out.sensor_columns(Change::AddSensorColumns, table, sensor, columns);
    out.alive_until(table, sensor, TableState::kInDoubt);
  });
}

std::shared_ptr<TableCatalog> Catalog::restore_lost_table(TableId table, const TableName* name) {
  if (number_of(table) >= used_table_ids_) {
    record([&](ChangeWriter out) { name != nullptr ? out.table(table, *name) : out.settings(table, {}); });
  }
  return find(table);
}

void Catalog::doubt_new_columns() {
  for (const NewColumns& added : std::exchange(new_columns_, {})) {
    if (const auto table = find(added.table)) set_alive_until(*table, added.sensor, TableState::kInDoubt);
  }
}

bool Catalog::mark_logged() {
  unlogged_ = {};
  new_columns_ = {};
  return std::exchange(has_unlogged_drop_, false);
}

bool Catalog::take_dropped() {
  const bool has_dropped = !std::exchange(dropped_tables_, {}).empty();
  return std::exchange(has_forgotten_, false) || has_dropped;
}

}  // namespace weft
