#pragma once

#include "store/clickhouse/scan/view.hpp"
#include "store/clickhouse/write/intake.hpp"

namespace weft::clickhouse {

/// Deletes in two ways, neither of which a repeat of an old insert can undo. An erasure in the catalog takes a range at
/// once, but lengthens every later query of that range. Overwriting with nulls costs a write for each cell, and nothing
/// afterwards. Thread-safe; changes run one at a time.
class Eraser {
 public:
  Eraser(Database& database, SharedCatalog& catalog, Intake& intake, MemoryPool& memory, size_t parcel_bytes)
      : database_(database), catalog_(catalog), intake_(intake), memory_(memory), parcel_bytes_(parcel_bytes) {}

  /// As `Store::erase`.
  uint64_t erase(const TableName& name, const std::function<Deletion(const TableView&)>& choose, bool dry_run);
  /// As `Store::configure`.
  void configure(const TableName& name, const std::function<void(TableSettings&)>& change);
  /// Has ClickHouse drop the cells of dropped tables, erasures and expired ranges.
  void purge(const std::stop_token& stop);

 private:
  /// Flags the rows of a chunk whose cells are to go.
  using Choice = std::function<Buffer<uint8_t>(const Chunk&)>;

  [[nodiscard]] View view_of(KnownTable table);
  /// Counts the chosen cells of the selection's columns, and overwrites them unless `dry_run`.
  uint64_t overwrite(const View& view, Scan& scan, const Selection& selection, const Choice& choose, bool dry_run);
  void overwrite_surplus_versions(const View& view, const Selection& selection);

  Database& database_;
  SharedCatalog& catalog_;
  Intake& intake_;
  MemoryPool& memory_;
  size_t parcel_bytes_;
  std::mutex mutex_;
};

}  // namespace weft::clickhouse
