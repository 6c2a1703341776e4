#include "store/clickhouse/clickhouse_store.hpp"

#include "store/clickhouse/scan/table_sizes.hpp"
#include "store/clickhouse/upkeep.hpp"
#include "store/spool.hpp"

namespace weft {
namespace clickhouse {
namespace {

constexpr size_t kMostParcelBytes = 32 * kMiB;
/// One being filled, up to two that wait, and as many being inserted.
constexpr size_t kParcelsInMemory = 5;

class ClickHouseStore final : public Store, public Spool {
 public:
  ClickHouseStore(const ClickHouseOptions& options, const std::filesystem::path& folder, const Limits& limits,
                  MemoryBudget& budget)
      : budget_(budget),
        parcel_bytes_(std::min(kMostParcelBytes, budget.memtables.capacity_bytes() / kParcelsInMemory)),
        database_(options),
        catalog_(database_, budget.catalog, limits),
        outbox_(folder / "clickhouse" / options.database, options.log_limit_bytes),
        courier_(database_, catalog_, outbox_, parcel_bytes_),
        intake_(catalog_, outbox_, courier_, parcel_bytes_),
        eraser_(database_, catalog_, intake_, budget.queries, parcel_bytes_),
        upkeep_(database_, outbox_, courier_, eraser_) {
    try {
      database_.prepare();
      catalog_.refresh();
    } catch (const Misconfigured& error) {
      throw Error(Fault::Invalid, error.what());
    } catch (const Error& error) {
      courier_.report(error);
    }
  }

  void write(const Batch& batch, WriteCompletion done) override {
    intake_.write(batch, Intake::Until::Inserted, std::move(done));
  }

  void spool(const Batch& batch, WriteCompletion done) override {
    intake_.write(batch, Intake::Until::Logged, std::move(done));
  }

  std::shared_ptr<const TableView> read(const TableName& table) override {
    return std::make_shared<View>(database_, catalog_.table(table), catalog_.retention_now(), budget_.queries);
  }

  uint64_t erase(const TableName& table, const std::function<Deletion(const TableView&)>& choose,
                 bool dry_run) override {
    return eraser_.erase(table, choose, dry_run);
  }

  std::vector<std::string> namespaces() override {
    catalog_.refresh();
    return catalog_.inspect([](const Mirror& mirror) { return mirror.catalog().namespaces(); });
  }

  std::vector<TableSummary> tables(const std::string& space) override { return sizes_.of(tables_in(space)); }

  void create_namespace(const std::string& space) override { intake_.publish(change::add_namespace(space)); }

  void drop_namespace(const std::string& space) override {
    tables_in(space);  // Throws if there is none.
    intake_.publish(change::drop_namespace(space));
  }

  void drop_table(const TableName& name) override { intake_.publish(change::drop_table(catalog_.table(name))); }

  void configure(const TableName& table, const std::function<void(TableSettings&)>& change) override {
    eraser_.configure(table, change);
  }

  void set_attributes(const TableName& name, const std::string& sensor,
                      const std::vector<AttributeChange>& changes) override {
    const KnownTable table = catalog_.table(name);
    catalog_.inspect([&](const Mirror& mirror) { mirror.catalog().check_attributes(*table.catalog, sensor, changes); });
    intake_.publish(change::set_attributes(table, sensor, changes));
  }

  void flush() override {
    upkeep_.check_servers({});
    courier_.flush();
  }

  void compact() override {
    flush();
    eraser_.purge({});
    database_.merge();
  }

  std::optional<std::string> write_problem() override {
    if (const auto problem = courier_.problem()) return problem->what();
    return outbox_.failure();
  }

  std::vector<StoreMetric> metrics() override {
    return {{"weft_clickhouse_up", "1 if ClickHouse is taking writes.", courier_.problem() ? 0.0 : 1.0},
            {"weft_clickhouse_inserts_total", "Batches inserted.", static_cast<double>(courier_.inserts())},
            {"weft_clickhouse_log_bytes", "Size of the local log.", static_cast<double>(outbox_.size_bytes())},
            {"weft_clickhouse_owed_bytes", "The part of the log that is yet to be sent, or sent again.",
             static_cast<double>(outbox_.owed_bytes())}};
  }

 private:
  std::vector<KnownTable> tables_in(const std::string& space) {
    catalog_.refresh();
    return catalog_.inspect([&](const Mirror& mirror) {
      std::vector<KnownTable> tables;
      for (const auto& table : mirror.catalog().tables_in(space)) tables.push_back(mirror.table(table->name()));
      return tables;
    });
  }

  MemoryBudget& budget_;
  size_t parcel_bytes_;
  Database database_;
  SharedCatalog catalog_;
  Outbox outbox_;
  Courier courier_;
  Intake intake_;
  Eraser eraser_;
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
