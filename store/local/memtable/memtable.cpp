#include "store/local/memtable/memtable.hpp"

#include <array>
#include <thread>

#include "store/model/limits.hpp"
#include "store/view/catalog_view.hpp"

namespace weft {
namespace {

/// Larger memtables would flush no more cheaply.
constexpr size_t kMostMemtableBytes = 64 * kMiB;
constexpr uint32_t kPageRows = 64;
constexpr size_t kPrefetchWords = 128;
constexpr uint32_t kNoRow = INT32_MAX;
constexpr size_t kMostSharedLayouts = 4096;
constexpr size_t kRowsPerLock = 16384;

using Fields = std::span<const Field>;

/// A flush holds two arrays of keyed rows, and two memtables share its cost.
constexpr size_t kFlushBytesPerRow = sizeof(KeyedRow) + sizeof(uint32_t);

}  // namespace

struct Memtable::Entry {
  KeyedRow keyed;          ///< Its sensor is the number of an id.
  uint32_t previous : 31;  ///< The same sensor's last row before this one.
  uint32_t newest : 1;     ///< Its time is after that of each of those.
};

struct Memtable::Page {
  TimeRange times;
  std::array<Entry, kPageRows> entries;
};

struct Memtable::Table {
  struct Tail {
    Time newest = kMinTime;
    uint32_t row = kNoRow;
  };

  [[nodiscard]] const Entry& entry(uint32_t row) const { return pages[row / kPageRows]->entries[row % kPageRows]; }

  std::shared_ptr<TableCatalog> catalog;
  Extent extent;
  std::vector<Page*> pages;
  std::vector<Tail> tails;  ///< By sensor.
};

struct Memtable::Layout {
  Table* table = nullptr;
  const std::span<const Field>* fields = nullptr;
  bool has_strings = false;
};

size_t memtable_limit_bytes(const MemoryBudget& budget) {
  return std::min(budget.memtables.capacity_bytes() / 2, kMostMemtableBytes);
}

Memtable::Memtable(MemoryPool& pool, Slabs& slabs) : source_(slabs), memory_(pool) {}
Memtable::~Memtable() { source_.give_back(std::move(slabs_)); }

void* Memtable::allocate_anew(size_t words) {
  if (words * sizeof(uint64_t) > sizeof(Slabs::Words) / 8) {
    growing_bytes_ += words * sizeof(uint64_t);
    return oversized_.emplace_back(std::make_unique_for_overwrite<uint64_t[]>(words)).get();
  }
  growing_bytes_ += sizeof(Slabs::Words);
  Slabs::Words& slab = *slabs_.emplace_back(source_.take());
  free_words_ = std::span(slab).subspan(words);
  return slab.data();
}

inline void* Memtable::allocate(size_t bytes) {
  const size_t words = (bytes + sizeof(uint64_t) - 1) / sizeof(uint64_t);
  if (words > free_words_.size()) [[unlikely]] {
    return allocate_anew(words);
  }
  __builtin_prefetch(free_words_.data() + kPrefetchWords, 1);
  return std::exchange(free_words_, free_words_.subspan(words)).data();
}

Memtable::Layout Memtable::resolve(const RowsReader::Layout& logged, const Catalog& catalog) {
  if (logged.fields.empty()) return {};
  // A damaged log may have lost the table of a layout that no row uses, and for which nothing stands in.
  std::shared_ptr<TableCatalog> names = catalog.find(logged.table);
  if (!names) return {};
  std::unique_ptr<Table>& table = tables_[logged.table];
  if (!table) table = std::make_unique<Table>();
  table->catalog = std::move(names);  // Forgetting names replaces it.
  const uint64_t hash = checksum({reinterpret_cast<const char*>(logged.fields.data()), logged.fields.size_bytes()});
  const auto shared = layouts_.find(hash);
  const std::span<const Field>* fields = shared == layouts_.end() ? nullptr : shared->second;
  if (fields == nullptr || !std::ranges::equal(*fields, logged.fields)) {
    auto* const copy = static_cast<Field*>(allocate(logged.fields.size_bytes()));
    std::ranges::copy(logged.fields, copy);
    fields = new (allocate(sizeof(Fields))) Fields(copy, logged.fields.size());
    if (layouts_.size() < kMostSharedLayouts) layouts_.emplace(hash, fields);
  }
  return {table.get(), fields,
          std::ranges::any_of(*fields, [](Field field) { return field.type() == ValueType::String; })};
}

size_t Memtable::keep_strings(std::span<const Field> fields, uint64_t* bits, std::string_view strings) {
  size_t text_bytes = 0;
  for (size_t field = 0; field < fields.size(); ++field) {
    if (fields[field].type() != ValueType::String) continue;
    expect((bits[field] >> 32U) + (bits[field] & UINT32_MAX) <= strings.size(), "a string inside the commit");
    const std::string_view text = stored_text(strings, bits[field]);
    auto* const length = static_cast<uint32_t*>(allocate(sizeof(uint32_t) + text.size()));
    *length = text.copy(reinterpret_cast<char*>(length + 1), text.size());
    bits[field] = std::bit_cast<uint64_t>(length);
    text_bytes += text.size();
  }
  return text_bytes;
}

inline void Memtable::add_row(const Layout& layout, const RowsWriter::Key& key, std::string_view values,
                              std::string_view strings) {
  auto* const row = new (allocate(sizeof(StoredRow) + values.size())) StoredRow{layout.fields};
  auto* const bits = reinterpret_cast<uint64_t*>(row + 1);
  std::memcpy(bits, values.data(), values.size());
  const size_t text_bytes = layout.has_strings ? keep_strings(*layout.fields, bits, strings) : 0;

  Table& table = *layout.table;
  const uint32_t sensor = number_of(key.sensor);
  if (sensor >= table.tails.size()) [[unlikely]] {
    growing_bytes_ -= table.tails.capacity() * sizeof(Table::Tail);
    table.tails.resize(table.catalog->sensors().id_limit());
    growing_bytes_ += table.tails.capacity() * sizeof(Table::Tail);
  }
  const uint32_t number = table.extent.rows++;
  if (number % kPageRows == 0) {
    table.pages.push_back(new (allocate(sizeof(Page))) Page);
    table.pages.back()->times = TimeRange::none();
  }
  Table::Tail& tail = table.tails[sensor];
  Page& page = *table.pages.back();
  page.entries[number % kPageRows] = {
      {key.time, sensor, weight_of(layout.fields->size(), text_bytes), row}, tail.row, key.time > tail.newest};
  page.times.extend({key.time, key.time});
  tail = {std::max(tail.newest, key.time), number};
  table.extent.times.extend({key.time, key.time});
  table.extent.cells += layout.fields->size();
  growing_bytes_ += kFlushBytesPerRow;
}

void Memtable::add(std::string_view batches, const Catalog& catalog) {
  const std::lock_guard guard(mutex_);
  for (ByteReader in(batches); !in.at_end();) {
    reader_.read_batch(in);
    resolved_.clear();
    for (const RowsReader::Layout& layout : reader_.layouts()) resolved_.push_back(resolve(layout, catalog));
    reader_.for_each_row([&](const RowsWriter::Key& key, std::string_view values) {
      if (resolved_[key.layout].table != nullptr) add_row(resolved_[key.layout], key, values, reader_.strings());
    });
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
  return found == tables_.end() ? Extent{} : found->second->extent;
}

template <typename Visit>
void Memtable::walk_back(const Table& table, Extent extent, SensorId sensor, Visit visit) {
  if (number_of(sensor) >= table.tails.size()) return;
  for (uint32_t row = table.tails[number_of(sensor)].row; row != kNoRow;) {
    const Entry& entry = table.entry(row);
    if (row < extent.rows && !visit(entry)) return;
    row = entry.previous;
  }
}

void Memtable::collect(TableId id, Extent extent, std::span<const SensorId> sensors,
                       const Positions<SensorId>& positions, TimeRange times, Buffer<KeyedRow>& rows) const {
  rows.clear();
  if (!times.overlaps(extent.times)) return;
  std::unique_lock lock(mutex_);
  const Table& table = *tables_.at(id);

  // Following a chain costs a cache miss a row, so it pays only for a small share of the sensors.
  if (sensors.size() * 32 <= table.tails.size()) {
    for (uint32_t position = 0; position < sensors.size(); ++position) {
      const size_t start = rows.size();
      walk_back(table, extent, sensors[position], [&](const Entry& entry) {
        if (times.contains(entry.keyed.time)) rows.emplace_back(entry.keyed).sensor = position;
        return !(entry.newest && entry.keyed.time <= times.first);
      });
      lock.unlock();
      std::reverse(rows.begin() + start, rows.end());
      lock.lock();
    }
    return;
  }

  std::vector<std::span<const Entry>> pages;
  for (uint32_t first = 0; first < extent.rows; first += kPageRows) {
    const Page& page = *table.pages[first / kPageRows];
    if (page.times.overlaps(times)) pages.emplace_back(page.entries.data(), std::min(kPageRows, extent.rows - first));
  }
  lock.unlock();
  rows.resize(std::min<size_t>(pages.size() * kPageRows, extent.rows));
  KeyedRow* next = rows.data();
  for (const std::span<const Entry> page : pages) {
    for (const Entry& entry : page) {
      const uint32_t position = positions.of(SensorId{entry.keyed.sensor});
      *next = entry.keyed;
      next->sensor = position;
      next += static_cast<ptrdiff_t>(position != kNoPosition && times.contains(entry.keyed.time));
    }
  }
  rows.resize(next - rows.data());
}

Buffer<KeyedRow> Memtable::collect_newest(TableId id, const TableState& state, Extent extent,
                                          std::span<const SensorId> sensors, const ColumnSet& columns) const {
  Buffer<KeyedRow> rows;
  if (extent.rows == 0) return rows;
  struct Found {
    uint32_t position = kNoPosition;  ///< Of the sensor that `time` is about.
    Time time = 0;
  };
  std::vector<Found> found(columns.words.size() * 64);
  std::unique_lock lock(mutex_);
  const Table& table = *tables_.at(id);
  size_t walked = 0;
  for (uint32_t position = 0; position < sensors.size(); ++position) {
    const size_t start = rows.size();
    const ColumnSet wanted = state.columns_of(sensors[position]).shared_with(columns);
    size_t missing = wanted.size();
    Time oldest_found = kMaxTime;
    walk_back(table, extent, sensors[position], [&](const Entry& entry) {
      const Time time = entry.keyed.time;
      bool is_needed = false;
      for (const Field field : *entry.keyed.row->fields) {
        if (!wanted.contains(ColumnId{field.column()})) continue;
        Found& best = found[field.column()];
        if (best.position == position && best.time >= time) continue;
        if (best.position != position) {
          --missing;
          oldest_found = std::min(oldest_found, time);
        }
        best = {position, time};
        is_needed = true;
      }
      if (is_needed) rows.emplace_back(entry.keyed).sensor = position;
      ++walked;
      return missing > 0 || !entry.newest || time > oldest_found;
    });
    std::reverse(rows.begin() + start, rows.end());
    if (walked >= kRowsPerLock) {
      walked = 0;
      lock.unlock();
      std::this_thread::yield();
      lock.lock();
    }
  }
  return rows;
}

}  // namespace weft
