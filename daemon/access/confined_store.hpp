#pragma once

#include "daemon/access/grant.hpp"
#include "store/store.hpp"

namespace weft {

/// Throws Fault::Forbidden if a selector names sensors that are outside the grant's prefixes.
void check_selector(const SensorSelector& selector, const Grant& grant);
/// Whether the grant reaches a sensor of a namespace that it reaches. Never blocks.
bool reaches(const Grant& grant, Store& store, const TableName& table, std::string_view sensor);

/// The store as one grant may use it: the only one that a route's handler is given. Each call checks its scope and
/// namespace, and throws Fault::Forbidden; views are those of `confined_view`. To a tenant, a table or a namespace that
/// has none of its sensors is one that does not exist.
class ConfinedStore final : public Store {
 public:
  /// Both must outlive it.
  ConfinedStore(Store& store, const Grant& grant) : store_(store), grant_(grant) {}

  /// Stores nothing of a batch that has a row out of reach.
  void write(const Batch& batch, WriteCompletion done) override;
  std::shared_ptr<const TableView> read(const TableName& table) override;
  uint64_t erase(const TableName& table, const std::function<Deletion(const TableView&)>& choose,
                 bool dry_run) override;
  std::vector<std::string> namespaces() override;
  /// With a prefix or a tag, sizes are zero: they would tell of other sensors.
  std::vector<TableSummary> tables(const std::string& space) override;
  void create_namespace(const std::string& space) override;
  void drop_namespace(const std::string& space) override;
  void drop_table(const TableName& table) override;
  uint64_t configure(const TableName& table, const std::function<void(TableSettings&)>& change,
                     IfDestructive if_destructive) override;
  /// A tenant's are left out, since other tenants would see them.
  void set_units(const TableName& table, const Units& changes, UnitSource source) override;
  void edit_attributes(const TableName& table, const ChooseEdits& choose) override;
  /// None for a sensor that is out of reach.
  std::vector<Attribute> attributes_of(const TableName& table, std::string_view sensor) override;
  uint64_t rename(const TableName& table, const ChooseRenaming& choose, bool dry_run) override;
  void write_summaries(const Batch& summaries) override;
  void flush() override;
  void compact() override;
  std::shared_ptr<PinnedFiles> pin_files() override;
  std::vector<std::string> problems() override { return store_.problems(); }
  std::vector<StoreMetric> metrics() override;

  /// Throws what `write` would fail with for a row that is out of reach.
  void require_writable(const Batch& batch);
  /// The settings that a write to `table` would meet. It needs only the write scope, as their refusals do.
  TableSettings settings_for_write(const TableName& table);
  /// The one for which a batch was refused, if any was.
  [[nodiscard]] std::string_view refused_sensor() const { return refused_sensor_; }

 private:
  Store& checked(Scope scope, std::string_view space);
  Store& checked_for_every_sensor(std::string_view space);
  Store& checked_for_everything(Scope scope);
  void require_sensor(const TableName& table, std::string_view sensor);
  void check_sensors(const Batch& batch);
  /// It lives no longer than `view`.
  [[nodiscard]] std::shared_ptr<const TableView> confined(const TableName& table, const TableView& view) const;
  /// `call` is given a flag, to set once the store has found the table.
  template <typename Call>
  auto on_table(const TableName& table, Call call) const;

  Store& store_;
  const Grant& grant_;
  std::string refused_sensor_;
};

}  // namespace weft
