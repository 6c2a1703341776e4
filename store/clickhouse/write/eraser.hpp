#pragma once

#include "store/clickhouse/write/name_collector.hpp"

namespace weft::clickhouse {

/// Deletes in two ways, neither of which a repeat of an old insert can undo. An erasure in the catalog takes a range at
/// once, but lengthens the queries of that range until it is purged. Overwriting with nulls costs a write for each
/// cell, and nothing afterwards. Thread-safe; changes run one at a time.
class Eraser {
 public:
  Eraser(Database& database, SharedCatalog& catalog, Sequencer& sequencer, NameCollector& names, MemoryPool& memory,
         size_t insert_bytes)
      : database_(database),
        catalog_(catalog),
        sequencer_(sequencer),
        names_(names),
        memory_(memory),
        insert_bytes_(insert_bytes) {}

  /// As `Store::erase`.
  uint64_t erase(const TableName& name, const std::function<Deletion(const TableView&)>& choose, bool dry_run);
  /// As `Store::configure`.
  uint64_t configure(const TableName& name, const std::function<void(TableSettings&)>& change,
                     IfDestructive if_destructive);
  /// Erases all that has expired, and then lets the retention clock follow a system clock that was set back.
  void follow_clock_back();

 private:
  [[nodiscard]] View view_of(KnownTable table);
  /// Adds to `nulls` one for each selected cell of the chosen rows, and inserts them when they fill a batch.
  void overwrite(const View& view, const Selection& selection, const Chunk& chunk, std::span<const uint8_t> chosen,
                 Version version, InsertBatch& nulls);
  /// Overwrites what is under a tombstone with spans, which are among the selection's sensors.
  void overwrite_spans(const View& view, const Selection& selection, const Tombstone& tombstone);
  void remove(const View& view, const Selection& selection, const Tombstones& tombstones);
  uint64_t erase(const View& view, const Deletion& deletion);

  Database& database_;
  SharedCatalog& catalog_;
  Sequencer& sequencer_;
  NameCollector& names_;
  MemoryPool& memory_;
  size_t insert_bytes_;
  std::mutex mutex_;
};

}  // namespace weft::clickhouse
