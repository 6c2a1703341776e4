#include "daemon/access/confined_store.hpp"

#include "store/forwarding_view.hpp"

namespace weft {
namespace {

/// Narrows a selector to the sensors that start with `prefix`. False if it can match none of them.
bool narrow(SensorSelector& selector, std::string_view prefix) {
  if (prefix.starts_with(selector.prefix)) selector.prefix = prefix;
  return selector.prefix.starts_with(prefix);
}

/// Every way into a table's cells starts from `sensors`, so narrowing that narrows them all.
class PrefixView final : public ForwardingView {
 public:
  PrefixView(std::shared_ptr<const TableView> view, std::string_view prefix)
      : ForwardingView(std::move(view)), prefix_(prefix) {}

  [[nodiscard]] std::vector<SensorId> sensors(const SensorSelector& selector) const override {
    SensorSelector narrowed = selector;
    return narrow(narrowed, prefix_) ? inner().sensors(narrowed) : std::vector<SensorId>{};
  }

 private:
  std::string prefix_;
};

}  // namespace

void confine(SensorSelector& selector, const Grant& grant) {
  for (const std::string& id : selector.ids) grant.require_sensor(id);
  if (!narrow(selector, grant.prefix())) grant.require_sensor(selector.prefix);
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

void ConfinedStore::write(const Batch& batch, WriteCompletion done) {
  try {
    for (const TableName& table : batch.tables()) checked(Scope::Write, table.space);
    if (!grant_.prefix().empty()) {
      for (const Batch::Row& row : batch.rows()) grant_.require_sensor(batch.name_text(batch.sensors()[row.sensor]));
    }
  } catch (const Error& error) {
    return done({.failure = error});
  }
  store_.write(batch, std::move(done));
}

std::shared_ptr<const TableView> ConfinedStore::read(const TableName& table) {
  auto view = checked(Scope::Read, table.space).read(table);
  if (grant_.prefix().empty()) return view;
  return std::make_shared<PrefixView>(std::move(view), grant_.prefix());
}

uint64_t ConfinedStore::erase(const TableName& table, const std::function<Deletion(const TableView&)>& choose,
                              bool dry_run) {
  const auto choose_within_prefix = [&](const TableView& view) {
    const std::shared_ptr<const TableView> borrowed(std::shared_ptr<void>(), &view);
    return choose(PrefixView(borrowed, grant_.prefix()));
  };
  return checked(Scope::Admin, table.space).erase(table, choose_within_prefix, dry_run);
}

std::vector<std::string> ConfinedStore::namespaces() {
  grant_.require(Scope::Read);
  std::vector<std::string> names = store_.namespaces();
  std::erase_if(names, [&](const std::string& space) { return !grant_.reaches_namespace(space); });
  return names;
}

std::vector<TableSummary> ConfinedStore::tables(const std::string& space) {
  std::vector<TableSummary> tables = checked(Scope::Read, space).tables(space);
  if (grant_.prefix().empty()) return tables;
  for (TableSummary& table : tables) table = {table.name, read(table.name)->sensors({}).size()};
  return tables;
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
  store.set_units(table, changes, source);
}

void ConfinedStore::set_attributes(const TableName& table, const std::string& sensor,
                                   const std::vector<AttributeChange>& changes) {
  grant_.require_sensor(sensor);
  checked(Scope::Write, table.space).set_attributes(table, sensor, changes);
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
