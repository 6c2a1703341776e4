#include "store/local/local_store.hpp"

#include <spdlog/spdlog.h>

#include "store/local/compaction/compactor.hpp"
#include "store/local/upkeep/pinned_folder.hpp"

namespace weft {
namespace {

LocalStoreOptions completed(LocalStoreOptions options) {
  if (!options.files) options.files = posix_file_system();
  if (!options.clock) options.clock = machine_clock();
  return options;
}

class LocalStore final : public Store {
 public:
  LocalStore(const LocalStoreOptions& options, MemoryBudget& budget)
      : folder_(options.files, options.folder),
        contents_(folder_, open_manifest(folder_, options.clock->system()), budget, options.clock),
        replayed_(recover(contents_)),
        flusher_(contents_),
        sequencer_(contents_, flusher_, {options.limits, options.commit_interval, options.reserve_bytes},
                   std::move(replayed_)),
        eraser_(contents_, sequencer_),
        compactor_(contents_, sequencer_, eraser_) {}

  ~LocalStore() override {
    try {
      sequencer_.flush();
      contents_.save_trusted_time();
    } catch (const Error& error) {
      spdlog::warn("stopping without a flush, which loses nothing: {}", error.what());
    }
  }

  void write(const Batch& batch, WriteCompletion done) override { sequencer_.write(batch, std::move(done)); }

  std::shared_ptr<const TableView> read(const TableName& table) override {
    return contents_.view(contents_.snapshot(contents_.catalog().get(table)));
  }

  uint64_t erase(const TableName& table, const std::function<Deletion(const TableView&)>& choose,
                 bool dry_run) override {
    return eraser_.erase(contents_.catalog().get(table), choose, dry_run);
  }

  std::vector<std::string> namespaces() override { return contents_.catalog().namespaces(); }

  std::vector<TableSummary> tables(const std::string& space) override {
    std::vector<TableSummary> summaries;
    for (const auto& table : contents_.catalog().tables_in(space)) {
      TableSummary& summary = summaries.emplace_back(summarize(table));
      summary.sensors = table->count_sensors();
    }
    return summaries;
  }

  void create_namespace(const std::string& space) override {
    sequencer_.change_catalog([&](Catalog& catalog) { catalog.add_namespace(space); });
  }

  void drop_namespace(const std::string& space) override {
    drop([&](Catalog& catalog) {
      for (const auto& table : catalog.tables_in(space)) catalog.drop_table(*table);
      catalog.drop_namespace(space);
    });
  }

  void drop_table(const TableName& name) override {
    drop([&](Catalog& catalog) { catalog.drop_table(*catalog.get(name)); });
  }

  void configure(const TableName& table, const std::function<void(TableSettings&)>& change) override {
    eraser_.configure(table, change);
  }

  void set_attributes(const TableName& name, const std::string& id,
                      const std::vector<AttributeChange>& changes) override {
    sequencer_.change_catalog([&](Catalog& catalog) {
      const auto table = catalog.get(name);
      const SensorId sensor = catalog.check_attributes(*table, id, changes);
      for (const AttributeChange& change : changes) catalog.change_attribute(*table, sensor, change);
    });
  }

  void flush() override { sequencer_.flush(); }

  void compact() override {
    sequencer_.flush();
    compactor_.compact_fully();
  }

  std::shared_ptr<PinnedFiles> pin_files() override {
    bool needs_logs = false;
    try {
      sequencer_.flush();
    } catch (const Error&) {
      needs_logs = true;  // A disk that is full or failing is when a backup matters most.
    }
    std::shared_ptr<PinnedFiles> pinned;
    contents_.while_unchanged([&](const Manifest& manifest) {
      pinned = pin_folder(folder_, manifest, needs_logs);
      mend_copies(folder_, manifest);
    });
    return pinned;
  }

  std::optional<std::string> write_problem() override { return sequencer_.write_problem(); }

  std::vector<StoreMetric> metrics() override {
    TableSummary all;
    for (const auto& table : contents_.catalog().tables()) {
      const TableSummary summary = summarize(table);
      all.sensors += table->sensors().size();
      all.stored_cells += summary.stored_cells;
      all.by_sensor_bytes += summary.by_sensor_bytes;
      all.by_time_bytes += summary.by_time_bytes;
    }
    const auto manifest = contents_.manifest();
    uint64_t segments = 0;
    uint64_t damaged = 0;
    uint64_t tombstones = 0;
    for (const auto& table : manifest->tables) {
      segments += table.second.segments.size();
      damaged += std::ranges::count_if(table.second.segments,
                                       [](const auto& segment) { return segment->files->damaged.load(); });
      tombstones += table.second.tombstones.size();
    }
    const auto metric = [](std::string_view name, std::string_view help, uint64_t value) {
      return StoreMetric{name, help, static_cast<double>(value)};
    };
    return {metric("weft_store_sensors", "Sensors in all tables.", all.sensors),
            metric("weft_store_cells", "Cells held, with those that compaction has yet to drop.", all.stored_cells),
            metric("weft_store_by_sensor_bytes", "Size of the by_sensor table.", all.by_sensor_bytes),
            metric("weft_store_by_time_bytes", "Size of the by_time table.", all.by_time_bytes),
            metric("weft_store_segments", "Segments in each stored table.", segments),
            metric("weft_store_damaged_segments", "Segments in damaged files that are not yet rebuilt.", damaged),
            metric("weft_store_tombstones", "Deletes that compaction has yet to apply.", tombstones),
            metric("weft_store_written_bytes_total", "Bytes written to the data folder.", folder_.written_bytes()),
            metric("weft_store_syncs_total", "File syncs.", folder_.syncs()),
            metric("weft_store_flushes_total", "Memtables flushed.", flusher_.flushes()),
            metric("weft_store_compactions_total", "Compactions completed.", compactor_.compactions())};
  }

 private:
  TableSummary summarize(const std::shared_ptr<TableCatalog>& table) const {
    const Snapshot snapshot = contents_.snapshot(table);
    TableSummary summary{table->name()};
    for (const auto& segment : snapshot.contents->segments) {
      summary.stored_cells += segment->cells;
      summary.by_sensor_bytes += segment->copies.by_sensor.size_bytes();
      summary.by_time_bytes += segment->copies.by_time.size_bytes();
    }
    for (const Snapshot::Unflushed& part : snapshot.unflushed) summary.stored_cells += part.extent.cells;
    return summary;
  }

  /// The files go only once the drop is in the log. The flush takes the names and unflushed rows off the disk too.
  void drop(const std::function<void(Catalog&)>& drop_tables) {
    sequencer_.change_catalog(drop_tables);
    contents_.publish([](Manifest&) {});
    sequencer_.flush();
  }

  Folder folder_;
  Contents contents_;
  Replayed replayed_;
  Flusher flusher_;
  Sequencer sequencer_;
  Eraser eraser_;
  Compactor compactor_;
};

}  // namespace

std::unique_ptr<Store> open_local_store(LocalStoreOptions options, MemoryBudget& budget) {
  return std::make_unique<LocalStore>(completed(std::move(options)), budget);
}

}  // namespace weft
