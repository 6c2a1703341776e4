#pragma once

#include "daemon/access/grant.hpp"
#include "store/store.hpp"

namespace weft {

/// Narrows a selector to the sensors that a grant reaches. Throws Fault::Forbidden if it names others.
void confine(SensorSelector& selector, const Grant& grant);

/// The store as one grant may use it: the only one that a route's handler is given. Each call checks its scope and
/// namespace, and throws Fault::Forbidden; views hold no sensor outside the grant's prefix.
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
  /// With a prefix, sizes are zero: they would tell of other sensors.
  std::vector<TableSummary> tables(const std::string& space) override;
  void create_namespace(const std::string& space) override;
  void drop_namespace(const std::string& space) override;
  void drop_table(const TableName& table) override;
  uint64_t configure(const TableName& table, const std::function<void(TableSettings&)>& change,
                     IfDestructive if_destructive) override;
  void set_units(const TableName& table, const Units& changes, UnitSource source) override;
  void set_attributes(const TableName& table, const std::string& sensor,
                      const std::vector<AttributeChange>& changes) override;
  void write_summaries(const Batch& summaries) override;
  void flush() override;
  void compact() override;
  std::shared_ptr<PinnedFiles> pin_files() override;
  std::vector<std::string> problems() override { return store_.problems(); }
  std::vector<StoreMetric> metrics() override;

 private:
  Store& checked(Scope scope, std::string_view space);
  Store& checked_for_every_sensor(std::string_view space);
  Store& checked_for_everything(Scope scope);

  Store& store_;
  const Grant& grant_;
};

}  // namespace weft
