#pragma once

#include <memory>
#include <mutex>
#include <shared_mutex>

#include "store/catalog/catalog.hpp"
#include "store/catalog/logged_rows.hpp"
#include "store/local/memtable/slabs.hpp"
#include "store/local/memtable/stored_run.hpp"

namespace weft {

/// The rows of the log that are in no segment yet, kept by sensor in the order in which they came. So only late
/// rows ever need sorting, which is done when they are read.
/// One thread adds; any may read, and holds the writer up only for moments. Rows never move.
class Memtable {
 public:
  /// How much of one table there was at some moment. Later rows are unseen by reads that are given this.
  struct Extent {
    uint32_t rows = 0;
    uint64_t cells = 0;
    TimeRange times = TimeRange::none();
    uint32_t most_runs = 0;  ///< That its rows make when they are sorted.
    uint32_t epoch = 0;      ///< Rises with the first row that is added after an extent was taken.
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

  /// Sets `runs` to the rows of some sensors in a time range, sorted by (position in `sensors`, time).
  /// Rows with one key come in the order in which they were added.
  void collect(TableId table, Extent extent, std::span<const SensorId> sensors, TimeRange times,
               Buffer<RowRun>& runs) const;
  /// Sorted likewise, only enough rows to hold the newest cell of each sensor in each of `columns`.
  [[nodiscard]] Buffer<RowRun> collect_newest(TableId table, const TableState& state, Extent extent,
                                              std::span<const SensorId> sensors, const ColumnSet& columns) const;

  /// Keeps the rows readable. A query holds this while it collects or gathers them. Throws Fault::Unavailable.
  [[nodiscard]] std::shared_lock<std::shared_mutex> hold() const;
  /// Frees the rows of a flushed memtable that slow queries still have. They fail if they come back for them.
  void take_back();

 private:
  struct Table;
  struct Layout;

  uint64_t* allocate(size_t words);
  uint64_t* allocate_bytes(size_t bytes) { return allocate((bytes + sizeof(uint64_t) - 1) / sizeof(uint64_t)); }
  Layout resolve(const LoggedLayout& logged, const Catalog& catalog);
  void add_rows();
  /// Adds the cursor's row, and those that follow it with the same layout.
  template <bool kHasStrings>
  void add_rows_of(const Layout& layout, RowCursor& rows);
  /// Returns where the row goes.
  uint64_t* place_row(Table& table, const RowKey& key, uint32_t words, uint32_t weight);
  void start_run(Table& table, StoredRun*& last, uint32_t stride, uint32_t weight);
  void add_sensors(Table& table);
  /// Copies the row's strings, points `bits` at the copies, and returns their size.
  size_t keep_strings(RowLayout fields, uint64_t* bits);
  /// The runs that each sensor has in `extent`. Those never change.
  [[nodiscard]] std::vector<SensorRows> rows_of(TableId table, Extent extent, std::span<const SensorId> sensors) const;

  mutable std::shared_mutex rows_mutex_;
  bool is_taken_back_ = false;
  mutable std::mutex mutex_;
  boost::unordered_flat_map<TableId, std::unique_ptr<Table>> tables_;
  Slabs& source_;
  std::vector<Slabs::Slab> slabs_;
  std::vector<std::unique_ptr<uint64_t[]>> oversized_;
  std::span<uint64_t> free_words_;
  boost::unordered_flat_map<uint64_t, const RowLayout*> layouts_;  ///< By hash.
  RowsReader reader_;
  std::vector<Layout> resolved_;
  std::vector<uint64_t> values_;  ///< Of one row.
  size_t growing_bytes_ = 0;
  std::atomic<size_t> size_bytes_ = 0;
  Reservation memory_;
};

/// The size at which a memtable is frozen.
size_t memtable_limit_bytes(const MemoryBudget& budget);

}  // namespace weft
