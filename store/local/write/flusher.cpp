#include "store/local/write/flusher.hpp"

#include "store/disk/checked_file.hpp"
#include "store/disk/log_reader.hpp"
#include "store/local/memtable/block_cuts.hpp"
#include "store/local/memtable/gather.hpp"
#include "store/local/segment/segment_writer.hpp"
#include "store/local/segment/windows.hpp"
#include "store/upkeep/scheduler.hpp"

namespace weft {
namespace {

/// The buffers of one flush serve the next, unless none comes for so long.
constexpr auto kKeepBuffersFor = std::chrono::seconds(2);

/// A short backfill, or a stray date, gets narrow windows and so overlaps nothing else. Weeks or years of readings get
/// wide ones, or they would be a segment a day. None of those holds most of the rows, so a stray date stays apart.
std::vector<TimeRange> windows_for(std::span<const RowRun> runs) {
  constexpr size_t kFewWindows = 8;
  constexpr uint64_t kWideWindowCells = 128'000;
  boost::unordered_flat_map<Time, uint64_t> cells_by_window;
  TimeRange window = TimeRange::none();
  uint64_t* cells = nullptr;
  for (const RowRun& run : runs) {
    for (uint32_t row = 0, end = 0; row < run.rows; row = end) {
      if (const Time time = row == 0 ? run.times.first : run.time(row); !window.contains(time)) {
        window = narrowest_window_of(time);
        cells = &cells_by_window[window.first];
      }
      end = run.rows_until(window.last);
      *cells += uint64_t{end - row} * run.row_weight;
    }
  }
  std::vector<CellSpread> spreads;
  uint64_t all_cells = 0;
  for (const auto& [first, weight] : cells_by_window) {
    spreads.push_back({narrowest_window_of(first), weight});
    all_cells += weight;
  }
  return choose_windows(spreads, spreads.size() <= kFewWindows ? 0 : std::max(kWideWindowCells, all_cells / 2));
}

std::vector<Segment> write_table(const Memtable& memtable, const TableCatalog& table, size_t budget_bytes,
                                 FlushMemory& memory, SegmentWriter& writer) {
  const Memtable::Extent extent = memtable.extent(table.id());
  const auto sensors = table.sensors().sorted();
  const std::vector<ColumnId> columns = table.columns().ids();
  const Positions<ColumnId> column_positions(columns);
  for (Buffer<RowRun>* runs : {&memory.runs, &memory.window_runs}) runs->reserve(extent.most_runs);
  memtable.collect(table.id(), extent, *sensors, {}, memory.runs);

  std::vector<Segment> segments;
  for (const TimeRange window : windows_for(memory.runs)) {
    const std::span<const RowRun> runs =
        window.contains(extent.times) ? memory.runs : clip_runs(memory.runs, {{}, window}, memory.window_runs);
    const RowCensus census = census_of(runs);
    for (const KeyOrder order : kKeyOrders) {
      const auto weights = BlockWeights::of(order, census.busy_sensors(), census.row_weight(), budget_bytes);
      for_each_block(runs, order, weights, [&](std::span<const RowRun> block) {
        writer.add_block(order, gather_runs(block, column_positions, columns.size()), {*sensors, columns});
      });
    }
    if (auto segment = writer.end_segment()) segments.push_back(std::move(*segment));
  }
  return segments;
}

}  // namespace

void Flusher::flush_frozen(FlushMemory& memory) {
  Folder& folder = files_->folder();
  const std::shared_ptr<const Frozen> frozen = state_.frozen();
  const uint64_t generation = state_.manifest()->generation + 1;
  const bool is_whole_catalog = frozen->whole_catalog.size() > 0;
  const bool has_catalog = is_whole_catalog || frozen->catalog_changes.size() > 0;

  SegmentWriter writer(files_, state_.next_file(), reserve_.segment_bytes(), Effort::Quick);
  std::map<TableId, std::vector<Segment>> written;
  for (const auto& table : frozen->memtable->tables()) {
    written[table->id()] = write_table(*frozen->memtable, *table, budget_bytes_, memory, writer);
  }
  writer.finish();
  const uint64_t number = has_catalog ? state_.next_file()++ : 0;
  try {
    if (has_catalog) {
      const ByteWriter changes = checked_file(FileKind::Catalog, frozen->catalog_changes.view());
      const std::string_view bytes = (is_whole_catalog ? frozen->whole_catalog : changes).view();
      for (const uint64_t copy : {0, 1}) write_file(folder, {FileKind::Catalog, number, copy}, bytes);
    }
    folder.sync();
    newest_.add_flush(*frozen->memtable, generation);
    state_.publish_flush([&](Manifest& manifest) {
      manifest.generation = generation;
      manifest.flushed_to = std::max(manifest.flushed_to, frozen->end);
      if (is_whole_catalog) manifest.catalogs.clear();
      if (has_catalog) manifest.catalogs.push_back(number);
      for (auto& [id, segments] : written) {
        // At start-up, the names of a table that is only in the log are in doubt. Its first flush records that.
        const bool is_in_doubt = frozen->is_replayed && !manifest.tables.contains(id);
        TableContents& table = manifest.change(id);
        table.has_names_in_doubt = table.has_names_in_doubt || is_in_doubt;
        for (Segment& segment : segments) {
          segment.generation = generation;
          table.segments.push_back(std::make_shared<Segment>(std::move(segment)));
        }
      }
    });
  } catch (const Error&) {
    for (const uint64_t copy : {0, 1}) {
      if (has_catalog) folder.discard({FileKind::Catalog, number, copy});
    }
    throw;
  }
  writer.keep();
  for (const uint64_t log : frozen->logs) {
    frozen->damaged_logs.contains(log) ? keep_whole_log(folder, log) : folder.discard({FileKind::Log, log});
  }
}

Flusher::Flusher(StoreState& state, std::shared_ptr<OpenFiles> files, DiskReserve& reserve, NewestCache& newest,
                 size_t budget_bytes)
    : state_(state),
      files_(std::move(files)),
      reserve_(reserve),
      newest_(newest),
      budget_bytes_(budget_bytes),
      thread_([this](const std::stop_token& stop) { run(stop); }) {}

void Flusher::wake() {
  const std::lock_guard guard(mutex_);
  is_woken_ = true;
  changed_.notify_all();
}

void Flusher::wait() {
  std::unique_lock lock(mutex_);
  const uint64_t flushes = flushes_;
  const uint64_t failures = failures_;
  if (!is_busy_ && !state_.frozen()) return;
  is_woken_ = true;
  changed_.notify_all();
  const uint64_t wanted = flushes + (is_busy_ ? 1 : 0);
  changed_.wait(lock, [&] { return failures_ > failures || flushes_ > wanted || (!is_busy_ && !state_.frozen()); });
  if (failures_ > failures && problem_) throw Error(Fault::Unavailable, *problem_);
}

bool Flusher::wait_until(std::chrono::steady_clock::time_point deadline) {
  std::unique_lock lock(mutex_);
  return changed_.wait_until(lock, deadline, [this] { return !state_.frozen(); });
}

std::optional<std::string> Flusher::problem() const {
  const std::lock_guard guard(mutex_);
  return problem_;
}

void Flusher::run(const std::stop_token& stop) {
  const auto is_due = [this] { return state_.frozen() != nullptr; };
  FlushMemory memory;
  std::unique_lock lock(mutex_);
  while (!stop.stop_requested()) {
    if (!is_due()) {
      if (!changed_.wait_for(lock, stop, kKeepBuffersFor, is_due)) memory = {};
      changed_.wait(lock, stop, is_due);
      continue;
    }
    is_woken_ = false;
    is_busy_ = true;
    lock.unlock();
    std::optional<std::string> problem;
    const auto flush = [&] { reserve_.with(DiskReserve::ForSegments, [&] { flush_frozen(memory); }); };
    if (const auto failure = failure_of(flush)) problem = fmt::format("a flush failed: {}", failure->what());
    lock.lock();
    is_busy_ = false;
    problem_ = problem;
    problem ? ++failures_ : ++flushes_;
    changed_.notify_all();
    if (problem) changed_.wait(lock, stop, [this] { return is_woken_; });
  }
}

}  // namespace weft
