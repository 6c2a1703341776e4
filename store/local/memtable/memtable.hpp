#pragma once

#include <memory>
#include <mutex>
#include <shared_mutex>

#include "store/catalog/catalog.hpp"
#include "store/catalog/logged_rows.hpp"
#include "store/local/memtable/keyed_rows.hpp"
#include "store/local/memtable/slabs.hpp"

namespace weft {

/// The rows of the log that are in no segment yet, in the order in which they came. They are sorted only when read.
/// One thread adds; any may read, and holds the writer up only for moments. Rows never move.
class Memtable {
 public:
  /// How much of one table there was at some moment. Later rows are unseen by reads that are given this.
  struct Extent {
    uint32_t rows = 0;
    uint64_t cells = 0;
    TimeRange times = TimeRange::none();
  };

  Memtable(MemoryPool& pool, Slabs& slabs);
  ~Memtable();

  /// Adds a commit's batches, all at once as readers see it. `catalog` knows every id in them.
  void add(std::string_view batches, const Catalog& catalog);

  /// Counts what its flush will need, too.
  [[nodiscard]] size_t size_bytes() const { return size_bytes_; }
  /// By id.
  [[nodiscard]] std::vector<std::shared_ptr<TableCatalog>> tables() const;
  [[nodiscard]] Extent extent(TableId table) const;

  /// Sets `rows` to those of some sensors in a time range. Each sensor's come in the order in which they were added.
  void collect(TableId table, Extent extent, std::span<const SensorId> sensors, const Positions<SensorId>& positions,
               TimeRange times, Buffer<KeyedRow>& rows) const;
  /// In that order too, only enough rows to hold the newest cell of each sensor in each of `columns`.
  [[nodiscard]] Buffer<KeyedRow> collect_newest(TableId table, const TableState& state, Extent extent,
                                                std::span<const SensorId> sensors, const ColumnSet& columns) const;

  /// Keeps the rows readable. A query holds this while it collects or gathers them. Throws Fault::Unavailable.
  [[nodiscard]] std::shared_lock<std::shared_mutex> hold() const;
  /// Frees the rows of a flushed memtable that slow queries still have. They fail if they come back for them.
  void take_back();

 private:
  struct Entry;
  struct Page;
  struct Table;
  struct Layout;

  void* allocate(size_t bytes);
  void* allocate_anew(size_t words);
  Layout resolve(const RowsReader::Layout& logged, const Catalog& catalog);
  void add_row(const Layout& layout, const RowsWriter::Key& key, std::string_view values, std::string_view strings);
  size_t keep_strings(std::span<const Field> fields, uint64_t* bits, std::string_view strings);
  /// Calls `visit(entry)` on a sensor's rows, from the last added, until it returns false.
  template <typename Visit>
  static void walk_back(const Table& table, Extent extent, SensorId sensor, Visit visit);

  mutable std::shared_mutex rows_mutex_;
  bool is_taken_back_ = false;
  mutable std::mutex mutex_;
  boost::unordered_flat_map<TableId, std::unique_ptr<Table>> tables_;
  Slabs& source_;
  std::vector<Slabs::Slab> slabs_;
  std::vector<std::unique_ptr<uint64_t[]>> oversized_;
  std::span<uint64_t> free_words_;
  boost::unordered_flat_map<uint64_t, const std::span<const Field>*> layouts_;  ///< By hash.
  RowsReader reader_;
  std::vector<Layout> resolved_;
  size_t growing_bytes_ = 0;
  std::atomic<size_t> size_bytes_ = 0;
  Reservation memory_;
};

/// The size at which a memtable is frozen.
size_t memtable_limit_bytes(const MemoryBudget& budget);

}  // namespace weft
