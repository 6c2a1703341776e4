#include "store/local/memtable/memtable.hpp"

#include <algorithm>

#include "store/model/limits.hpp"
#include "store/view/catalog_view.hpp"

namespace weft {
namespace {

/// Larger memtables would flush no more cheaply.
constexpr size_t kMostMemtableBytes = 64 * kMiB;
/// Not a power of two, or the pages of sensors that report in step would compete for the same cache lines.
constexpr uint32_t kMostPageWords = 1000;
/// More is allocated apart, so that little is left unused at a slab's end.
constexpr size_t kMostBytesFromSlab = sizeof(Slabs::Words) / 8;
constexpr size_t kMostSharedLayouts = 4096;
constexpr size_t kPrefetchWords = 16;
constexpr size_t kPrefetchSensors = 4;
/// A flush holds two arrays of runs, and two memtables share its cost.
constexpr size_t kFlushBytesPerRun = sizeof(RowRun);

}  // namespace

struct Memtable::Table {
  std::shared_ptr<TableCatalog> catalog;
  Extent extent;
  bool is_extent_taken = false;
  std::vector<SensorRows> sensors;  ///< By id.
  size_t runs = 0;
  size_t late_rows = 0;
};

struct Memtable::Layout {
  Table* table = nullptr;
  const RowLayout* fields = nullptr;
  uint32_t size = 0;
  bool has_strings = false;
};

size_t memtable_limit_bytes(const MemoryBudget& budget) {
  return std::min(budget.memtables.capacity_bytes() / 2, kMostMemtableBytes);
}

Memtable::Memtable(MemoryPool& pool, Slabs& slabs) : source_(slabs), memory_(pool) {}
Memtable::~Memtable() { source_.give_back(std::move(slabs_)); }

uint64_t* Memtable::allocate(size_t words) {
  if (words > free_words_.size()) [[unlikely]] {
    if (words * sizeof(uint64_t) > kMostBytesFromSlab) {
      growing_bytes_ += words * sizeof(uint64_t);
      return oversized_.emplace_back(std::make_unique_for_overwrite<uint64_t[]>(words)).get();
    }
    growing_bytes_ += sizeof(Slabs::Words);
    free_words_ = *slabs_.emplace_back(source_.take());
  }
  return std::exchange(free_words_, free_words_.subspan(words)).data();
}

Memtable::Layout Memtable::resolve(const LoggedLayout& logged, const Catalog& catalog) {
  if (logged.fields.empty()) return {};
  // A damaged log may have lost the table of a layout that no row uses, and for which nothing stands in.
  std::shared_ptr<TableCatalog> names = catalog.find(logged.table);
  if (!names) return {};
  std::unique_ptr<Table>& table = tables_[logged.table];
  if (!table) table = std::make_unique<Table>();
  table->catalog = std::move(names);  // Forgetting names replaces it.
  if (std::exchange(table->is_extent_taken, false)) ++table->extent.epoch;

  const uint64_t hash = checksum({reinterpret_cast<const char*>(logged.fields.data()), logged.fields.size_bytes()});
  const auto shared = layouts_.find(hash);
  const RowLayout* fields = shared == layouts_.end() ? nullptr : shared->second;
  if (fields == nullptr || !std::ranges::equal(*fields, logged.fields)) {
    auto* const copy = new (allocate_bytes(logged.fields.size_bytes())) Field[logged.fields.size()];
    std::ranges::copy(logged.fields, copy);
    fields = new (allocate_bytes(sizeof(RowLayout))) RowLayout(copy, logged.fields.size());
    if (layouts_.size() < kMostSharedLayouts) layouts_.emplace(hash, fields);
  }
  return {table.get(), fields, static_cast<uint32_t>(fields->size()),
          std::ranges::any_of(*fields, [](Field field) { return field.type() == ValueType::String; })};
}

size_t Memtable::keep_strings(RowLayout fields, uint64_t* bits) {
  const std::string_view strings = reader_.strings();
  size_t text_bytes = 0;
  for (size_t field = 0; field < fields.size(); ++field) {
    if (fields[field].type() != ValueType::String) continue;
    expect((bits[field] >> 32U) + (bits[field] & UINT32_MAX) <= strings.size(), "a string inside the commit");
    const std::string_view text = stored_text(strings, bits[field]);
    auto* const length = new (allocate_bytes(sizeof(uint32_t) + text.size())) uint32_t;
    *length = text.copy(reinterpret_cast<char*>(length + 1), text.size());
    bits[field] = std::bit_cast<uint64_t>(length);
    text_bytes += text.size();
  }
  return text_bytes;
}

[[gnu::noinline]] void Memtable::add_sensors(Table& table) {
  growing_bytes_ -= table.sensors.capacity() * sizeof(SensorRows);
  table.sensors.resize(table.catalog->sensors().id_limit());
  growing_bytes_ += table.sensors.capacity() * sizeof(SensorRows);
}

/// A sensor's pages grow with its rows, so that a busy one has long runs and a quiet one wastes little.
[[gnu::noinline]] void Memtable::start_run(Table& table, StoredRun*& last, uint32_t stride, uint32_t weight) {
  StoredRun run{.previous = last, .epoch = table.extent.epoch, .row_weight = weight, .stride = stride};
  uint64_t* place = nullptr;
  if (last != nullptr) {
    run.newest = last->newest;
    run.page_rows = last->page_rows;
    run.free_words = last->free_words;
    place = last->end();
  }
  if (run.free_words < StoredRun::kHeadWords + stride) {
    run.page_rows = std::max(1U, std::min(run.page_rows + run.page_rows / 2U + 1, kMostPageWords / stride));
    run.free_words = StoredRun::kHeadWords + run.page_rows * stride;
    place = allocate(run.free_words);
  }
  run.free_words -= StoredRun::kHeadWords;
  ++table.runs;
  last = new (place) StoredRun(run);
}

[[gnu::always_inline]] inline uint64_t* Memtable::place_row(Table& table, const RowKey& key, uint32_t words,
                                                            uint32_t weight) {
  const size_t sensor = number_of(key.sensor);
  if (sensor + kPrefetchSensors < table.sensors.size()) {
    // A fleet reports in much the same order each time, which is the order of its ids.
    __builtin_prefetch(table.sensors[sensor + kPrefetchSensors].timely, 1);
  } else if (sensor >= table.sensors.size()) {
    add_sensors(table);
  }
  StoredRun** last = &table.sensors[sensor].timely;
  if (*last != nullptr && key.time < (*last)->newest) {
    last = &table.sensors[sensor].late;
    ++table.late_rows;
  }
  if (*last == nullptr || (*last)->epoch != table.extent.epoch || !(*last)->fits(words, weight)) [[unlikely]] {
    start_run(table, *last, words, weight);
  }
  uint64_t* const row = (*last)->append(key.time);
  __builtin_prefetch(row + kPrefetchWords, 1);
  return row;
}

template <bool kHasStrings>
[[gnu::always_inline]] inline void Memtable::add_rows_of(const Layout& layout, RowCursor& rows) {
  Table& table = *layout.table;
  const uint32_t size = layout.size;
  const auto fields = std::bit_cast<uint64_t>(layout.fields);
  TimeRange times = table.extent.times;
  uint32_t added = 0;
  do {
    size_t text_bytes = 0;
    if constexpr (kHasStrings) {
      values_.resize(size);
      rows.read_values(values_.data());
      text_bytes = keep_strings(*layout.fields, values_.data());
    }
    const RowKey key = rows.key();
    uint64_t* const row = place_row(table, key, kFirstValueWord + size, weight_of(size, text_bytes));
    row[0] = key.time;
    row[kLayoutWord] = fields;
    kHasStrings ? void(std::ranges::copy(values_, row + kFirstValueWord)) : rows.read_values(row + kFirstValueWord);
    times.extend({key.time, key.time});
    ++added;
  } while (rows.next_alike());
  table.extent.rows += added;
  table.extent.cells += uint64_t{added} * size;
  table.extent.times = times;
}

void Memtable::add_rows() {
  for (RowCursor rows = reader_.rows(); rows.next();) {
    const Layout& layout = resolved_[rows.key().layout];
    if (layout.table == nullptr) continue;
    layout.has_strings ? add_rows_of<true>(layout, rows) : add_rows_of<false>(layout, rows);
  }
}

void Memtable::add(std::string_view batches, const Catalog& catalog) {
  const std::lock_guard guard(mutex_);
  for (ByteReader in(batches); !in.at_end();) {
    reader_.read_batch(in);
    resolved_.clear();
    for (const LoggedLayout& layout : reader_.layouts()) resolved_.push_back(resolve(layout, catalog));
    add_rows();
    for (const Layout& layout : resolved_) {
      Table* const table = layout.table;
      if (table == nullptr) continue;
      // Sorting splits a run only at a late row, or where one belongs.
      const uint32_t most_runs = std::min<size_t>(table->extent.rows, table->runs + 2 * table->late_rows);
      growing_bytes_ += (most_runs - std::exchange(table->extent.most_runs, most_runs)) * kFlushBytesPerRun;
    }
  }
  size_bytes_ = growing_bytes_;
  memory_.force_resize(growing_bytes_);
}

std::shared_lock<std::shared_mutex> Memtable::hold() const {
  std::shared_lock lock(rows_mutex_);
  if (is_taken_back_) fail_as_too_slow("memory");
  return lock;
}

void Memtable::take_back() {
  const std::scoped_lock guard(rows_mutex_, mutex_);
  is_taken_back_ = true;
  source_.give_back(std::exchange(slabs_, {}));
  oversized_.clear();
  tables_.clear();
  size_bytes_ = 0;
  memory_.force_resize(0);
}

std::vector<std::shared_ptr<TableCatalog>> Memtable::tables() const {
  const std::lock_guard guard(mutex_);
  std::vector<std::shared_ptr<TableCatalog>> tables;
  tables.reserve(tables_.size());
  for (const auto& entry : tables_) tables.push_back(entry.second->catalog);
  std::ranges::sort(tables, {}, &TableCatalog::id);
  return tables;
}

Memtable::Extent Memtable::extent(TableId table) const {
  const std::lock_guard guard(mutex_);
  const auto found = tables_.find(table);
  if (found == tables_.end()) return {};
  found->second->is_extent_taken = true;
  return found->second->extent;
}

std::vector<SensorRows> Memtable::rows_of(TableId id, Extent extent, std::span<const SensorId> sensors) const {
  std::vector<SensorRows> found(sensors.size());
  std::unique_lock lock(mutex_);
  const Table& table = *tables_.at(id);
  std::ranges::transform(sensors, found.begin(), [&](SensorId sensor) {
    return number_of(sensor) < table.sensors.size() ? table.sensors[number_of(sensor)] : SensorRows{};
  });
  const bool has_grown = table.extent.epoch > extent.epoch;
  lock.unlock();
  if (!has_grown) return found;
  for (SensorRows& rows : found) {
    for (StoredRun** run : {&rows.timely, &rows.late}) {
      while (*run != nullptr && (*run)->epoch > extent.epoch) *run = (*run)->previous;
    }
  }
  return found;
}

void Memtable::collect(TableId table, Extent extent, std::span<const SensorId> sensors, TimeRange times,
                       Buffer<RowRun>& runs) const {
  runs.clear();
  if (times.overlaps(extent.times)) collect_rows(rows_of(table, extent, sensors), times, runs);
}

Buffer<RowRun> Memtable::collect_newest(TableId table, const TableState& state, Extent extent,
                                        std::span<const SensorId> sensors, const ColumnSet& columns) const {
  if (extent.rows == 0) return {};
  const std::vector<SensorRows> rows = rows_of(table, extent, sensors);
  NewestRows newest(columns.words.size() * 64);
  for (uint32_t position = 0; position < sensors.size(); ++position) {
    if (rows[position].timely != nullptr)
      newest.add(rows[position], position, state.columns_of(sensors[position]).shared_with(columns));
  }
  return newest.take();
}

}  // namespace weft
