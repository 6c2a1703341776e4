#include "store/local/local_store.hpp"

#include <spdlog/spdlog.h>

#include "store/disk/read_only_file_system.hpp"
#include "store/local/backup/pinned_folder.hpp"
#include "store/local/rename/renamer.hpp"
#include "store/local/upkeep/upkeep.hpp"

namespace weft {
namespace {

LocalStoreOptions completed(LocalStoreOptions options) {
  if (!options.files) options.files = posix_file_system();
  if (!options.clock) options.clock = machine_clock();
  if (!options.is_read_only) return options;
  options.files = read_only_file_system(options.files);
  if (!options.files->exists(options.folder) || !has_manifest(Folder(options.files, options.folder))) {
    fail(Fault::Invalid, "{} has no manifest, so it is neither a data folder nor a finished backup",
         options.folder.string());
  }
  return options;
}

Error read_only_error() { return {Fault::Forbidden, "this daemon was started with --read-only, and changes nothing"}; }

constexpr Duration kUpkeepInterval = kSecond;
/// For how long a start's losses are among the problems.
constexpr Duration kLossNotice = kDay;

// Neither of these has a pool in the budget: they come out of what its shares leave.
size_t upkeep_bytes(const MemoryBudget& budget) { return std::max(budget.total_bytes / 8, 16 * kMiB); }
size_t tombstone_bytes(const MemoryBudget& budget) { return budget.total_bytes / 32; }

/// For the memtables that are flushed already, but that slow queries still read.
size_t held_memtable_bytes(const MemoryBudget& budget) { return budget.memtables.capacity_bytes() / 2; }

/// Does something that the store can start or stop without.
void try_to(std::string_view aim, const std::function<void()>& step) {
  if (const auto failure = failure_of(step)) spdlog::warn("could not {} yet: {}", aim, failure->what());
}

/// Owns the store's parts, each of which uses only those before it. docs/architecture.md has their threads and locks.
class LocalStore final : public Store {
 public:
  LocalStore(const LocalStoreOptions& options, MemoryBudget& budget)
      : is_read_only_(options.is_read_only),
        clock_(options.clock),
        limits_(options.limits),
        folder_(options.files, options.folder),
        opened_(open_manifest(files_, clock_->system())),
        log_end_found_(LogEnd::read(folder_, opened_.store_id)),
        retention_clock_(clock_, log_end_found_.clock_after(opened_)),
        reserve_(folder_, options.reserve_bytes),
        catalog_(budget.catalog),
        slabs_(memtable_limit_bytes(budget)),
        holds_(*clock_, held_memtable_bytes(budget)),
        indexes_(budget.caches),
        newest_(budget.caches),
        upkeep_memory_(upkeep_bytes(budget)),
        views_{{indexes_, budget.queries}, newest_, retention_clock_},
        upkeep_views_{{indexes_, upkeep_memory_}, newest_, retention_clock_},
        state_(folder_, std::move(opened_), catalog_, retention_clock_, reserve_, holds_,
               [this, &budget] { return std::make_shared<Memtable>(budget.memtables, slabs_); }),
        log_end_(
            folder_, [this] { return state_.manifest(); }, retention_clock_),
        flusher_(state_, files_, reserve_, newest_, budget.total_bytes),
        replayed_(Recovery(folder_, state_, catalog_, flusher_, memtable_limit_bytes(budget), log_end_found_)
                      .run(is_read_only_ ? nullptr : &log_end_)),
        sequencer_(folder_, state_, catalog_, flusher_, reserve_, log_end_, *clock_, retention_clock_,
                   {options.limits, options.commit_interval, memtable_limit_bytes(budget)}, replayed_),
        rewriter_(state_, files_, reserve_, upkeep_views_, budget.total_bytes),
        compactor_(state_, rewriter_, reserve_, *clock_, retention_clock_),
        names_(state_, catalog_, sequencer_, compactor_, upkeep_views_, *clock_, options.limits.table_columns),
        summaries_(state_, catalog_, sequencer_, rewriter_, names_, upkeep_views_, options.limits),
        eraser_(state_, catalog_, sequencer_, rewriter_, compactor_, names_, summaries_, {views_, upkeep_views_},
                tombstone_bytes(budget)),
        renamer_(state_, catalog_, sequencer_, compactor_, names_, eraser_,
                 {files_, reserve_, views_, budget.total_bytes}, options.limits),
        quick_upkeep_(folder_, state_, catalog_, sequencer_, eraser_, reserve_, holds_, slabs_, log_end_, *clock_,
                      retention_clock_),
        slow_upkeep_(folder_, state_, catalog_, eraser_, compactor_, names_, *clock_, retention_clock_) {
    if (is_read_only_) return;
    try_to("keep disk space in reserve", [this] { reserve_.refill(); });
    try_to("upgrade the folder", [this] { state_.upgrade(); });
    if (retention_clock_.is_ahead()) try_to("follow the clock back", [this] { eraser_.follow_clock_back(); });
  }

  ~LocalStore() override {
    if (is_read_only_) return;
    try_to("flush, which loses nothing,", [this] {
      sequencer_.flush();
      const RetentionClock::State saved = state_.manifest()->clock;
      if (retention_clock_.state().trusted > shifted(saved.trusted, kMinute) || quick_upkeep_.is_saved_clock_stale())
        state_.publish([](Manifest&) {});
    });
  }

  void write(const Batch& batch, WriteCompletion done) override {
    if (is_read_only_) return done({read_only_error()});
    sequencer_.write(batch, std::move(done));
  }

  std::shared_ptr<const TableView> read(const TableName& table) override { return views_(state_.snapshot(table)); }

  uint64_t erase(const TableName& table, const std::function<Deletion(const TableView&)>& choose,
                 bool dry_run) override {
    require_writable();
    return eraser_.erase(table, choose, dry_run);
  }

  std::vector<std::string> namespaces() override { return catalog_.namespaces(); }

  std::vector<TableSummary> tables(const std::string& space) override {
    std::vector<TableSummary> summaries;
    for (const auto& table : catalog_.tables_in(space)) {
      const std::optional<Snapshot> snapshot = state_.snapshot(table->id());
      if (snapshot) summaries.emplace_back(summarize(*snapshot)).sensors = views_(*snapshot)->count_sensors();
    }
    return summaries;
  }

  void create_namespace(const std::string& space) override {
    require_writable();
    sequencer_.change_catalog([&](Catalog& catalog) {
      catalog.check_namespace(space);
      catalog.add_namespace(space);
    });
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

  uint64_t configure(const TableName& table, const std::function<void(TableSettings&)>& change,
                     IfDestructive if_destructive) override {
    require_writable();
    return eraser_.configure(table, change, if_destructive);
  }

  void set_units(const TableName& name, const Units& changes, UnitSource source) override {
    require_writable();
    sequencer_.change_catalog([&](Catalog& catalog) {
      const auto table = catalog.get(name);
      for (const auto& [column, unit] : catalog.checked_units({table}, changes, source, limits_.table_columns))
        catalog.set_unit(*table, column, unit);
    });
  }

  void edit_attributes(const TableName& name, const ChooseEdits& choose) override {
    require_writable();
    const std::vector<AttributeEdit> edits = choose(*read(name));
    catalog_.check_attributes({catalog_.get(name)}, edits);
    sequencer_.change_catalog([&](Catalog& catalog) {
      const auto table = catalog.get(name);
      for (const AttributeEdit& edit : edits) {
        for (const std::string& id : edit.sensors) {
          const std::optional<SensorId> sensor = table->sensors().find_as_writer(id);
          if (!sensor || table->state_as_writer().is_retired(*sensor)) continue;  // It has gone, with its attributes.
          for (const AttributeChange& change : edit.changes) catalog.change_attribute(*table, *sensor, change);
        }
      }
    });
  }

  std::vector<Attribute> attributes_of(const TableName& table, std::string_view sensor) override {
    return catalog_.attributes_of(table, sensor);
  }

  uint64_t rename(const TableName& table, const ChooseRenaming& choose, bool dry_run) override {
    require_writable();
    return renamer_.rename(table, choose, dry_run);
  }

  void write_summaries(const Batch& summaries) override {
    require_writable();
    eraser_.import_summaries(summaries);
  }

  void flush() override {
    require_writable();
    sequencer_.flush();
  }

  void compact() override {
    require_writable();
    // On a full disk, compacting may be what makes room for the flush.
    if (failure_of([this] { sequencer_.flush(); })) {
      static_cast<void>(failure_of([this] { slow_jobs_.force_pass(); }));
      sequencer_.flush();
    }
    slow_jobs_.force_pass();
  }

  std::shared_ptr<PinnedFiles> pin_files() override {
    // A disk that is full or failing is when a backup matters most.
    const bool needs_logs = failure_of([this] { flush(); }).has_value();
    std::shared_ptr<PinnedFiles> pinned;
    state_.while_unchanged([&](const Manifest& manifest) { pinned = pin_folder(folder_, manifest, needs_logs); });
    if (!is_read_only_) try_to("mend the manifest or the catalog", [this] { state_.mend_copies(); });
    return pinned;
  }

  std::vector<std::string> problems() override {
    std::vector<std::string> all;
    std::optional<std::string> shortage;
    if (reserve_.is_short()) static_cast<void>(failure_of([&] { shortage = reserve_.shortage(); }));
    for (const auto& problem : {folder_.failure(), shortage, catalog_.problem()}) {
      if (problem) all.push_back(*problem);
    }
    if (clock_->steady() - started_at_ < kLossNotice) std::ranges::copy(replayed_.losses, std::back_inserter(all));
    for (const Scheduler* jobs : {&quick_jobs_, &slow_jobs_}) std::ranges::move(jobs->stuck(), std::back_inserter(all));
    return all;
  }

  std::vector<StoreMetric> metrics() override {
    TableSummary all;
    uint64_t retired = 0;
    uint64_t segments = 0;
    uint64_t damaged = 0;
    uint64_t tombstones = 0;
    for (const auto& table : catalog_.tables()) {
      const std::optional<Snapshot> snapshot = state_.snapshot(table->id());
      if (!snapshot) continue;
      const TableSummary summary = summarize(*snapshot);
      const size_t sensors = snapshot->catalog.state->sensor_count();
      all.sensors += sensors;
      retired += snapshot->catalog.table->sensors().size() - sensors;
      all.stored_cells += summary.stored_cells;
      all.by_sensor_bytes += summary.by_sensor_bytes;
      all.by_time_bytes += summary.by_time_bytes;
      segments += snapshot->contents->segments.size();
      damaged += std::ranges::count_if(snapshot->contents->segments,
                                       [](const auto& segment) { return segment->files->needs_repair(); });
      tombstones += snapshot->contents->tombstones.size();
    }
    const auto metric = [](std::string_view name, std::string_view help, uint64_t value) {
      return StoreMetric{name, help, static_cast<double>(value)};
    };
    std::vector<StoreMetric> metrics{
        metric("weft_store_sensors", "Sensors in all tables.", all.sensors),
        metric("weft_store_retired_sensors", "Sensors with no readings left, whose memory is not yet freed.", retired),
        metric("weft_store_cells", "Cells held, with those that compaction has yet to drop.", all.stored_cells),
        metric("weft_store_by_sensor_bytes", "Size of the by_sensor table.", all.by_sensor_bytes),
        metric("weft_store_by_time_bytes", "Size of the by_time table.", all.by_time_bytes),
        metric("weft_store_held_bytes", "Size of the files that only slow readers keep.", holds_.held_bytes()),
        metric("weft_store_segments", "Segments in each stored table.", segments),
        metric("weft_store_damaged_segments", "Segments in damaged files that are not yet rebuilt.", damaged),
        metric("weft_store_tombstones", "Deletes that compaction has yet to apply.", tombstones),
        metric("weft_store_log_losses", "Parts of the log that the last start found lost.", replayed_.losses.size()),
        metric("weft_store_written_bytes_total", "Bytes written to the data folder.", folder_.written_bytes()),
        metric("weft_store_syncs_total", "File syncs.", folder_.syncs()),
        metric("weft_store_flushes_total", "Memtables flushed.", flusher_.flushes()),
        metric("weft_store_compactions_total", "Compactions completed.", rewriter_.compactions())};
    add_job_metrics(quick_jobs_.stuck_count() + slow_jobs_.stuck_count(),
                    quick_jobs_.failures() + slow_jobs_.failures(), metrics);
    return metrics;
  }

 private:
  void require_writable() const {
    if (is_read_only_) throw read_only_error();
  }

  static TableSummary summarize(const Snapshot& snapshot) {
    TableSummary summary{snapshot.catalog.table->name()};
    for (const auto& segment : snapshot.contents->segments) {
      if (!segment->holds_summaries()) summary.stored_cells += segment->cells;
      summary.by_sensor_bytes += segment->size_bytes(KeyOrder::BySensor);
      summary.by_time_bytes += segment->size_bytes(KeyOrder::ByTime);
    }
    for (const Snapshot::Unflushed& part : snapshot.unflushed) summary.stored_cells += part.extent.cells;
    return summary;
  }

  /// The files go only once the drop is in the log. The flush takes the names and unflushed rows off the disk too.
  void drop(const std::function<void(Catalog&)>& drop_tables) {
    require_writable();
    sequencer_.free_by_catalog_change(drop_tables);
    state_.publish([](Manifest&) {});
    try_to("flush after a drop", [this] { sequencer_.flush(); });
  }

  bool is_read_only_;
  std::shared_ptr<Clock> clock_;
  Limits limits_;
  Duration started_at_ = clock_->steady();
  Folder folder_;
  std::shared_ptr<OpenFiles> files_ = std::make_shared<OpenFiles>(folder_);
  Manifest opened_;  ///< Until `state_` takes it.
  LogEnd log_end_found_;
  RetentionClock retention_clock_;
  DiskReserve reserve_;
  Catalog catalog_;
  Slabs slabs_;
  ReaderHolds holds_;
  IndexCache indexes_;
  NewestCache newest_;
  MemoryPool upkeep_memory_;
  ViewMaker views_;
  ViewMaker upkeep_views_;
  StoreState state_;
  LogEndFile log_end_;
  Flusher flusher_;
  Replayed replayed_;
  Sequencer sequencer_;
  Rewriter rewriter_;
  Compactor compactor_;
  NameCollector names_;
  LastingSummaries summaries_;
  Eraser eraser_;
  Renamer renamer_;
  QuickUpkeep quick_upkeep_;
  SlowUpkeep slow_upkeep_;
  Scheduler quick_jobs_{*clock_, kUpkeepInterval, [this](Scheduler::Pass& pass) {
                          if (!is_read_only_) quick_upkeep_.run(pass);
                        }};
  Scheduler slow_jobs_{*clock_, kUpkeepInterval, [this](Scheduler::Pass& pass) {
                         if (!is_read_only_) slow_upkeep_.run(pass);
                       }};
};

}  // namespace

std::unique_ptr<Store> open_local_store(LocalStoreOptions options, MemoryBudget& budget) {
  return std::make_unique<LocalStore>(completed(std::move(options)), budget);
}

}  // namespace weft
