#pragma once

#include "store/clickhouse/scan/view.hpp"
#include "store/clickhouse/write/sequencer.hpp"

namespace weft::clickhouse {

/// Gives back the space of cells that no query can see, and ends the range deletes that have none left.
/// For one thread at a time.
class Purger {
 public:
  Purger(Database& database, SharedCatalog& catalog, Sequencer& sequencer, MemoryPool& memory)
      : database_(database), catalog_(catalog), sequencer_(sequencer), memory_(memory) {}

  /// Has ClickHouse drop the cells of dropped tables, range deletes and expired ranges, and surplus versions.
  void purge(const std::stop_token& stop);
  /// The same for one table's expired ranges.
  void purge_expired(const KnownTable& table, const std::stop_token& stop);
  /// Takes out of the catalog the deletes that an earlier purge has carried out on every replica, and drops their
  /// nulls.
  void end_purged_deletes(const std::stop_token& stop);

 private:
  [[nodiscard]] View view_of(KnownTable table);
  [[nodiscard]] std::vector<KnownTable> tables();
  [[nodiscard]] RangeDeletes deletes_in(const KnownTable& table) const;
  [[nodiscard]] std::vector<std::string> expired_cells_in(const KnownTable& table);
  void purge_surplus(const KnownTable& table, const std::stop_token& stop);

  Database& database_;
  SharedCatalog& catalog_;
  Sequencer& sequencer_;
  MemoryPool& memory_;
  std::map<Version, Time> first_purged_at_;  ///< For each delete.
};

}  // namespace weft::clickhouse
