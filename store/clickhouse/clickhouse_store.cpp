#include "store/clickhouse/clickhouse_store.hpp"

#include "store/clickhouse/scan/table_sizes.hpp"
#include "store/clickhouse/server/purges.hpp"
#include "store/clickhouse/upkeep.hpp"
#include "store/spool.hpp"

namespace weft {
namespace clickhouse {
namespace {

constexpr size_t kMostInsertBatchBytes = 32 * kMiB;
/// One being filled, up to two that wait, as many being inserted, and their copies split by shard.
constexpr size_t kInsertBatchesInMemory = 7;

class ClickHouseStore final : public Store, public Spool {
 public:
  ClickHouseStore(const ClickHouseOptions& options, const std::filesystem::path& folder, const Limits& limits,
                  MemoryBudget& budget)
      : budget_(budget),
        limits_(limits),
        insert_bytes_(std::min(kMostInsertBatchBytes, budget.memtables.capacity_bytes() / kInsertBatchesInMemory)),
        database_(options),
        outbox_(folder / "clickhouse" / options.database, options.log_limit_bytes),
        catalog_(database_, budget.catalog, limits, outbox_.owed_since()),
        inserter_(database_, catalog_, outbox_, insert_bytes_),
        sequencer_(catalog_, outbox_, inserter_, insert_bytes_),
        upkeep_memory_(std::max(budget.total_bytes / 8, 16 * kMiB)),
        names_(database_, catalog_, sequencer_, inserter_, upkeep_memory_),
        eraser_(database_, catalog_, sequencer_, names_, budget.queries, insert_bytes_),
        purger_(database_, catalog_, sequencer_, budget.queries),
        upkeep_(database_, catalog_, outbox_, inserter_, eraser_, purger_, names_) {
    try {
      catalog_.refresh();
    } catch (const Misconfigured& error) {
      throw Error(Fault::Invalid, error.what());
    } catch (const Error& error) {
      inserter_.report(error);
    }
  }

  void write(const Batch& batch, WriteCompletion done) override {
    sequencer_.write(batch, Sequencer::Until::Inserted, std::move(done));
  }

  void spool(const Batch& batch, WriteCompletion done) override {
    sequencer_.write(batch, Sequencer::Until::Logged, std::move(done));
  }

  std::shared_ptr<const TableView> read(const TableName& table) override { return view_of(catalog_.table(table)); }

  uint64_t erase(const TableName& table, const std::function<Deletion(const TableView&)>& choose,
                 bool dry_run) override {
    return eraser_.erase(table, choose, dry_run);
  }

  std::vector<std::string> namespaces() override {
    catalog_.refresh();
    return catalog_.inspect([](const Mirror& mirror) { return mirror.catalog().namespaces(); });
  }

  std::vector<TableSummary> tables(const std::string& space) override {
    const std::vector<KnownTable> known = tables_in(space);
    std::vector<TableSummary> summaries = sizes_.of(known);
    for (size_t each = 0; each < known.size(); ++each) summaries[each].sensors = view_of(known[each])->count_sensors();
    return summaries;
  }

  void create_namespace(const std::string& space) override {
    catalog_.inspect([&](const Mirror& mirror) { mirror.catalog().check_namespace(space); });
    sequencer_.publish(change::add_namespace(space));
  }

  void drop_namespace(const std::string& space) override {
    tables_in(space);  // Throws if there is none.
    sequencer_.publish(change::drop_namespace(space));
  }

  void drop_table(const TableName& name) override {
    sequencer_.publish(change::drop_table(name, catalog_.table(name).life));
  }

  uint64_t configure(const TableName& table, const std::function<void(TableSettings&)>& change,
                     IfDestructive if_destructive) override {
    return eraser_.configure(table, change, if_destructive);
  }

  void set_units(const TableName& name, const Units& changes, UnitSource source) override {
    const KnownTable table = catalog_.table(name);
    const Units checked = catalog_.inspect([&](const Mirror& mirror) {
      return mirror.catalog().checked_units(table.catalog, changes, source, limits_.table_columns);
    });
    if (!checked.empty()) sequencer_.publish(change::set_units(name, table.life, checked));
  }

  void edit_attributes(const TableName& name, const ChooseEdits& choose) override {
    const KnownTable table = catalog_.table(name);
    const std::vector<AttributeEdit> edits = choose(*view_of(table));
    catalog_.inspect([&](const Mirror& mirror) { mirror.catalog().check_attributes(table.catalog, edits); });
    std::string changes;
    for (const AttributeEdit& edit : edits) {
      for (const std::string& sensor : edit.sensors)
        changes += change::set_attributes(name, table.life, sensor, edit.changes);
    }
    if (changes.empty()) return;
    sequencer_.publish(changes);
    catalog_.refresh();  // For `attributes_of`, which cannot wait for that.
  }

  std::vector<Attribute> attributes_of(const TableName& table, std::string_view sensor) override {
    upkeep_.refresh_soon();
    return catalog_.inspect([&](const Mirror& mirror) { return mirror.catalog().attributes_of(table, sensor); });
  }

  uint64_t rename(const TableName& /*table*/, const ChooseRenaming& /*choose*/, bool /*dry_run*/) override {
    fail(Fault::Invalid,
         "a rename needs the embedded store; on ClickHouse, write the readings again under the new name and delete the "
         "old");
  }

  void flush() override {
    upkeep_.check_servers({});
    inserter_.flush();
  }

  void compact() override {
    flush();
    upkeep_.tidy();
    merge_tables(database_);
  }

  std::vector<std::string> problems() override {
    std::vector<std::string> all = database_.problems();
    if (const auto problem = inserter_.problem()) all.emplace_back(problem->what());
    if (auto failure = outbox_.failure()) all.push_back(std::move(*failure));
    if (auto problem = catalog_.inspect([](const Mirror& mirror) { return mirror.catalog().problem(); }))
      all.push_back(std::move(*problem));
    for (const Scheduler* jobs : upkeep_.schedulers()) std::ranges::move(jobs->stuck(), std::back_inserter(all));
    return all;
  }

  std::vector<StoreMetric> metrics() override {
    const auto [quick, slow] = upkeep_.schedulers();
    std::vector<StoreMetric> all = {
        {"weft_clickhouse_up", "1 if ClickHouse is taking writes.", inserter_.problem() ? 0.0 : 1.0},
        {"weft_clickhouse_inserts_total", "Batches inserted.", static_cast<double>(inserter_.inserts())},
        {"weft_clickhouse_log_bytes", "Size of the local log.", static_cast<double>(outbox_.size_bytes())},
        {"weft_clickhouse_owed_bytes", "The part of the log that is yet to be sent, or sent again.",
         static_cast<double>(outbox_.owed_bytes())}};
    add_job_metrics(quick->stuck_count() + slow->stuck_count(), quick->failures() + slow->failures(), all);
    return all;
  }

 private:
  std::shared_ptr<View> view_of(KnownTable table) {
    return std::make_shared<View>(database_, std::move(table), catalog_.retention_clock().now(), budget_.queries);
  }

  std::vector<KnownTable> tables_in(const std::string& space) {
    catalog_.refresh();
    return catalog_.inspect([&](const Mirror& mirror) {
      std::vector<KnownTable> tables;
      for (const auto& table : mirror.catalog().tables_in(space)) tables.push_back(mirror.table(table->name()));
      return tables;
    });
  }

  MemoryBudget& budget_;
  Limits limits_;
  size_t insert_bytes_;
  Database database_;
  Outbox outbox_;
  SharedCatalog catalog_;
  Inserter inserter_;
  Sequencer sequencer_;
  MemoryPool upkeep_memory_;
  NameCollector names_;
  Eraser eraser_;
  Purger purger_;
  Upkeep upkeep_;
  TableSizes sizes_{database_};
};

}  // namespace
}  // namespace clickhouse

std::unique_ptr<Store> open_clickhouse_store(const ClickHouseOptions& options, const std::filesystem::path& folder,
                                             const Limits& limits, MemoryBudget& budget) {
  return std::make_unique<clickhouse::ClickHouseStore>(options, folder, limits, budget);
}

}  // namespace weft
