#include "daemon/access/confined_store.hpp"

#include <algorithm>

#include "daemon/access/confined_view.hpp"
#include "store/model/attribute_match.hpp"
#include "store/model/if_found.hpp"

namespace weft {
namespace {

[[noreturn]] void fail_for_no_table(const TableName& table) {
  fail(Fault::NotFound, "namespace {} has no table {} with a sensor that the token reaches", in_quotes(table.space),
       in_quotes(table.table));
}

void hide_other_sensors(WriteResult& result) {
  static const auto plain = std::make_shared<const std::string>(kNoRoomForNames);
  for (RefusedRow& row : result.refused) {
    if (row.reason->starts_with(kNoRoomForNames)) row.reason = plain;
  }
}

}  // namespace

void check_selector(const SensorSelector& selector, const Grant& grant) {
  for (const std::string& id : selector.ids) grant.require_id(id);
  const auto is_within = [&](const std::string& prefix) { return prefix.starts_with(selector.prefix); };
  if (std::ranges::none_of(grant.prefixes(), is_within)) grant.require_id(selector.prefix);
}

bool reaches(const Grant& grant, Store& store, const TableName& table, std::string_view sensor) {
  return grant.reaches_id(sensor) &&
         (!grant.is_tenant() || has_attributes(store.attributes_of(table, sensor), grant.tags()));
}

Store& ConfinedStore::checked(Scope scope, std::string_view space) {
  grant_.require(scope);
  grant_.require_namespace(space);
  return store_;
}

Store& ConfinedStore::checked_for_every_sensor(std::string_view space) {
  grant_.require_every_sensor();
  return checked(Scope::Admin, space);
}

Store& ConfinedStore::checked_for_everything(Scope scope) {
  grant_.require(scope);
  grant_.require_everything();
  return store_;
}

void ConfinedStore::require_sensor(const TableName& table, std::string_view sensor) {
  grant_.require_id(sensor);
  if (grant_.is_tenant()) grant_.require_tags(sensor, store_.attributes_of(table, sensor));
}

std::shared_ptr<const TableView> ConfinedStore::confined(const TableName& table, const TableView& view) const {
  auto own = confined_view({std::shared_ptr<void>(), &view}, grant_);
  if (!own) fail_for_no_table(table);
  return own;
}

/// The store's own error would suggest the names of other tables.
template <typename Call>
auto ConfinedStore::on_table(const TableName& table, Call call) const {
  bool is_found = false;
  try {
    return call(is_found);
  } catch (const Error& error) {
    if (error.fault() == Fault::NotFound && !is_found && grant_.is_tenant()) fail_for_no_table(table);
    throw;
  }
}

void ConfinedStore::check_sensors(const Batch& batch) {
  std::vector<bool> is_checked(batch.sensors().size());
  for (const Batch::Row& row : batch.rows()) {
    if (is_checked[row.sensor]) continue;
    is_checked[row.sensor] = true;
    const Batch::Name& sensor = batch.sensors()[row.sensor];
    try {
      require_sensor(batch.tables()[sensor.table], batch.name_text(sensor));
    } catch (const Error&) {
      refused_sensor_ = batch.name_text(sensor);
      throw;
    }
  }
  for (const Batch::GivenAttribute& attribute : batch.attributes())
    grant_.require_attribute(batch.text(attribute.name));
}

void ConfinedStore::require_writable(const Batch& batch) {
  for (const TableName& table : batch.tables()) checked(Scope::Write, table.space);
  if (!grant_.reaches_every_sensor()) check_sensors(batch);
}

TableSettings ConfinedStore::settings_for_write(const TableName& table) {
  try {
    return checked(Scope::Write, table.space).read(table)->settings();
  } catch (const Error& error) {
    if (error.fault() != Fault::NotFound) throw;
    return {};
  }
}

void ConfinedStore::write(const Batch& batch, WriteCompletion done) {
  try {
    require_writable(batch);
  } catch (const Error& error) {
    return done({.failure = error});
  }
  if (!grant_.is_tenant()) return store_.write(batch, std::move(done));
  store_.write(batch, [done = std::move(done)](WriteResult result) {
    hide_other_sensors(result);
    done(std::move(result));
  });
}

std::shared_ptr<const TableView> ConfinedStore::read(const TableName& table) {
  auto view =
      confined_view(on_table(table, [&](bool&) { return checked(Scope::Read, table.space).read(table); }), grant_);
  if (!view) fail_for_no_table(table);
  return view;
}

uint64_t ConfinedStore::erase(const TableName& table, const std::function<Deletion(const TableView&)>& choose,
                              bool dry_run) {
  return on_table(table, [&](bool& is_found) {
    const auto choose_within_reach = [&](const TableView& view) {
      is_found = true;
      return choose(*confined(table, view));
    };
    return checked(Scope::Admin, table.space).erase(table, choose_within_reach, dry_run);
  });
}

uint64_t ConfinedStore::rename(const TableName& table, const ChooseRenaming& choose, bool dry_run) {
  return on_table(table, [&](bool& is_found) {
    const auto choose_within_reach = [&](const TableView& view) {
      is_found = true;
      Renaming renaming = choose(*confined(table, view));
      if (!renaming.column) require_sensor(table, renaming.name);
      return renaming;
    };
    return checked(Scope::Admin, table.space).rename(table, choose_within_reach, dry_run);
  });
}

std::vector<std::string> ConfinedStore::namespaces() {
  grant_.require(Scope::Read);
  std::vector<std::string> names = store_.namespaces();
  std::erase_if(names, [&](const std::string& space) {
    return !grant_.reaches_namespace(space) || (grant_.is_tenant() && tables(space).empty());
  });
  return names;
}

std::vector<TableSummary> ConfinedStore::tables(const std::string& space) {
  Store& store = checked(Scope::Read, space);
  if (grant_.reaches_every_sensor()) return store.tables(space);
  if (grant_.is_tenant() && !std::ranges::binary_search(store.namespaces(), space)) return {};
  std::vector<TableSummary> own;
  for (const TableSummary& table : store.tables(space)) {
    if_found([&] { own.push_back({table.name, read(table.name)->sensors({}).size()}); });
  }
  return own;
}

void ConfinedStore::create_namespace(const std::string& space) { checked(Scope::Write, space).create_namespace(space); }

void ConfinedStore::drop_namespace(const std::string& space) { checked_for_every_sensor(space).drop_namespace(space); }

void ConfinedStore::drop_table(const TableName& table) { checked_for_every_sensor(table.space).drop_table(table); }

uint64_t ConfinedStore::configure(const TableName& table, const std::function<void(TableSettings&)>& change,
                                  IfDestructive if_destructive) {
  return checked_for_every_sensor(table.space).configure(table, change, if_destructive);
}

void ConfinedStore::set_units(const TableName& table, const Units& changes, UnitSource source) {
  Store& store =
      source == UnitSource::Sender ? checked(Scope::Write, table.space) : checked_for_every_sensor(table.space);
  if (!grant_.is_tenant()) store.set_units(table, changes, source);
}

void ConfinedStore::edit_attributes(const TableName& table, const ChooseEdits& choose) {
  on_table(table, [&](bool& is_found) {
    checked(Scope::Write, table.space).edit_attributes(table, [&](const TableView& view) {
      is_found = true;
      std::vector<AttributeEdit> edits = choose(*confined(table, view));
      for (const AttributeEdit& edit : edits) {
        for (const std::string& sensor : edit.sensors) require_sensor(table, sensor);
        for (const AttributeChange& change : edit.changes) grant_.require_attribute(change.name);
      }
      return edits;
    });
  });
}

std::vector<Attribute> ConfinedStore::attributes_of(const TableName& table, std::string_view sensor) {
  std::vector<Attribute> attributes = checked(Scope::Read, table.space).attributes_of(table, sensor);
  if (!grant_.reaches_id(sensor) || !has_attributes(attributes, grant_.tags())) attributes.clear();
  return attributes;
}

void ConfinedStore::write_summaries(const Batch& summaries) {
  for (const TableName& table : summaries.tables()) checked_for_every_sensor(table.space);
  store_.write_summaries(summaries);
}

void ConfinedStore::flush() { checked_for_everything(Scope::Admin).flush(); }

void ConfinedStore::compact() { checked_for_everything(Scope::Admin).compact(); }

std::shared_ptr<PinnedFiles> ConfinedStore::pin_files() { return checked_for_everything(Scope::Admin).pin_files(); }

std::vector<StoreMetric> ConfinedStore::metrics() { return checked_for_everything(Scope::Read).metrics(); }

}  // namespace weft
