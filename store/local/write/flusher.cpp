#include "store/local/write/flusher.hpp"

#include <spdlog/spdlog.h>

#include "store/disk/sealed_file.hpp"
#include "store/local/memtable/dealing.hpp"
#include "store/local/segment/segment_writer.hpp"
#include "store/local/segment/windows.hpp"

namespace weft {
namespace {

constexpr auto kRetryDelay = std::chrono::seconds(2);
constexpr auto kLongestIdleMemory = std::chrono::seconds(2);

/// A backfill, or a stray date, gets narrow windows and so overlaps nothing else. Years of slow readings get wide ones,
/// or they would be a segment a day.
std::vector<TimeRange> windows_for(std::span<const KeyedRow> rows) {
  constexpr size_t kFewWindows = 8;
  constexpr uint64_t kWideWindowCells = 128'000;
  boost::unordered_flat_map<Time, uint64_t> cells_by_window;
  for (size_t row = 0; row < rows.size();) {
    const TimeRange window = narrowest_window_of(rows[row].time);
    uint64_t& cells = cells_by_window[window.first];
    for (; row < rows.size() && window.contains(rows[row].time); ++row) cells += rows[row].weight;
  }
  std::vector<CellSpread> spreads;
  for (const auto& [first, cells] : cells_by_window) spreads.push_back({narrowest_window_of(first), cells});
  return choose_windows(spreads, spreads.size() <= kFewWindows ? 0 : kWideWindowCells);
}

std::vector<std::span<KeyedRow>> group_by_window(FlushMemory& memory, TimeRange times) {
  const std::span<KeyedRow> rows = memory.rows;
  if (narrowest_window_of(times.first).contains(times)) return {rows};
  const std::vector<TimeRange> windows = windows_for(rows);
  Deal deal{Buffer<uint32_t>(rows.size()), windows.size()};
  auto window = windows.begin();
  for (size_t row = 0; row < rows.size(); ++row) {
    const Time time = rows[row].time;
    if (!window->contains(time)) window = std::ranges::lower_bound(windows, time, {}, &TimeRange::last);
    deal.block_of_row[row] = window - windows.begin();
  }
  return group_by_block(rows, deal, memory.room);
}

std::vector<Segment> write_table(const Memtable& memtable, const TableCatalog& table, size_t budget_bytes,
                                 FlushMemory& memory, SegmentWriter& writer) {
  const Memtable::Extent extent = memtable.extent(table.id());
  const auto sensors = table.sensors().sorted();
  const std::vector<ColumnId> columns = ids_of(*table.columns());
  const Places column_places(columns);
  memtable.collect(table.id(), extent, *sensors, Places(*sensors), {}, memory.rows);
  sort_rows(memory.rows, sensors->size(), memory.room);

  std::vector<Segment> segments;
  for (const std::span<KeyedRow> rows : group_by_window(memory, extent.times)) {
    const RowCensus census = census_of(rows);
    for (const KeyOrder order : kKeyOrders) {  // Dealing by sensor leaves the rows as dealing by time needs them.
      const auto weights = BlockWeights::of(order, census.busy_sensors(), census.row_weight(), budget_bytes);
      for (const auto block : group_by_block(rows, deal_rows(rows, order, weights), memory.room)) {
        writer.add_block(order, gather_rows(block, column_places, columns.size()), *sensors);
      }
    }
    if (auto segment = writer.end_segment()) segments.push_back(std::move(*segment));
  }
  return segments;
}

}  // namespace

void flush_frozen(Contents& contents, FlushMemory& memory) {
  Folder& folder = contents.folder();
  const std::shared_ptr<const Frozen> frozen = contents.frozen();
  const uint64_t number = contents.next_file()++;
  const uint64_t generation = contents.manifest()->generation + 1;
  const bool has_catalog = frozen->catalog_changes.size() > 0;

  SegmentWriter writer(folder, number, Effort::Quick);
  std::map<TableId, std::vector<Segment>> written;
  for (const auto& table : frozen->memtable->tables()) {
    written[table->id()] = write_table(*frozen->memtable, *table, contents.budget().total_bytes, memory, writer);
  }
  writer.finish();
  try {
    if (has_catalog) {
      const std::string bytes = seal_file({FileKind::Catalog}, frozen->catalog_changes.view());
      for (const uint64_t copy : {0, 1}) write_file(folder, {FileKind::Catalog, number, copy}, bytes);
    }
    folder.sync();
    contents.newest().add_flush(*frozen->memtable, generation);
    contents.publish_flush([&](Manifest& manifest) {
      manifest.generation = generation;
      manifest.first_log = std::max(manifest.first_log, frozen->next_log);
      if (frozen->is_whole_catalog) manifest.catalogs.clear();
      if (has_catalog) manifest.catalogs.push_back(number);
      for (auto& [table, segments] : written) {
        for (Segment& segment : segments) {
          segment.generation = generation;
          manifest.tables[table].segments.push_back(std::make_shared<Segment>(std::move(segment)));
        }
      }
    });
  } catch (const Error&) {
    for (const uint64_t copy : {0, 1}) folder.discard({FileKind::Catalog, number, copy});
    throw;
  }
  writer.keep();
  for (const uint64_t log : frozen->logs) folder.discard({FileKind::Log, log});
}

Flusher::Flusher(Contents& contents)
    : contents_(contents), thread_([this](const std::stop_token& stop) { run(stop); }) {}

void Flusher::wake() {
  const std::lock_guard guard(mutex_);
  is_woken_ = true;
  changed_.notify_all();
}

void Flusher::wait() {
  std::unique_lock lock(mutex_);
  const uint64_t flushes = flushes_;
  const uint64_t failures = failures_;
  if (!is_busy_ && !contents_.frozen()) return;
  is_woken_ = true;
  changed_.notify_all();
  const uint64_t wanted = flushes + (is_busy_ ? 1 : 0);
  changed_.wait(lock, [&] { return failures_ > failures || flushes_ > wanted || (!is_busy_ && !contents_.frozen()); });
  if (failures_ > failures && problem_) throw Error(Fault::Unavailable, *problem_);
}

bool Flusher::wait_until(std::chrono::steady_clock::time_point deadline) {
  std::unique_lock lock(mutex_);
  return changed_.wait_until(lock, deadline, [this] { return !contents_.frozen(); });
}

std::optional<std::string> Flusher::problem() const {
  const std::lock_guard guard(mutex_);
  return problem_;
}

void Flusher::run(const std::stop_token& stop) {
  const auto is_due = [this] { return contents_.frozen() != nullptr; };
  FlushMemory memory;
  std::unique_lock lock(mutex_);
  while (!stop.stop_requested()) {
    if (!is_due()) {
      if (!changed_.wait_for(lock, stop, kLongestIdleMemory, is_due)) memory = {};
      changed_.wait(lock, stop, is_due);
      continue;
    }
    is_woken_ = false;
    is_busy_ = true;
    lock.unlock();
    std::optional<std::string> problem;
    try {
      flush_frozen(contents_, memory);
    } catch (const Error& error) {
      problem = fmt::format("a flush failed: {}", error.what());
    }
    lock.lock();
    is_busy_ = false;
    if (problem && !problem_)
      spdlog::error("{}; the readings are safe in the log, and it will be tried again", *problem);
    problem_ = problem;
    problem ? ++failures_ : ++flushes_;
    changed_.notify_all();
    if (problem) changed_.wait_for(lock, stop, kRetryDelay, [this] { return is_woken_; });
  }
}

}  // namespace weft
