#pragma once

#include <mutex>

#include "store/local/scan/snapshot.hpp"

namespace weft {

/// The newest flushed cell of each column of the sensors that have been asked for. Thread-safe.
/// Flushes keep it up to date, so writes pay nothing; a delete empties it for its table.
class NewestCache {
 public:
  /// Takes up to half of `pool`.
  explicit NewestCache(MemoryPool& pool) : most_bytes_(pool.capacity_bytes() / 2), memory_(pool) {}

  /// The cached cells of `selection`, whatever their times. Adds the positions of the other sensors to `missing`.
  Chunk get(const Snapshot& snapshot, const IndexedSelection& selection, std::vector<uint32_t>& missing);
  /// `newest` is a chunk of `whole`, which has all the table's columns.
  void put(const Snapshot& snapshot, const Selection& whole, const Chunk& newest);
  /// To be called before the flush of `memtable` is published.
  void add_flush(const Memtable& memtable, uint64_t generation);

 private:
  struct Cell {
    Time time;
    Field field;
    uint64_t bits;
  };
  struct Sensor {
    std::vector<Cell> cells;  ///< By time.
    std::string strings;
  };
  struct Table {
    uint64_t generation = 0;  ///< Of the last flush that it includes.
    uint64_t deletes = 0;
    size_t size_bytes = 0;
    boost::unordered_flat_map<SensorId, Sensor> sensors;
  };

  static Chunk chunk_of(const Table& table, const IndexedSelection& selection, std::vector<uint32_t>& missing);
  void store(Table& table, const Selection& whole, const Chunk& newest);
  void forget(TableId table);

  std::mutex mutex_;
  std::map<TableId, Table> tables_;
  uint64_t generation_ = 0;  ///< Of the last flush that was added.
  size_t most_bytes_;
  Reservation memory_;
};

/// The newest cells of `selection` that a memtable has, among others.
Chunk newest_unflushed(const Memtable& memtable, Memtable::Extent extent, const CatalogSnapshot& catalog,
                       const IndexedSelection& selection);

}  // namespace weft
