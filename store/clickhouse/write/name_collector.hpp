#pragma once

#include "store/clickhouse/scan/view.hpp"
#include "store/clickhouse/write/sequencer.hpp"
#include "store/upkeep/scheduler.hpp"

namespace weft::clickhouse {

/// Retires the sensors and columns that have no readings left, for all daemons, and forgets them in this one.
///
/// No lock keeps a write from racing a retirement. So every daemon that sees one looks for those cells once more, when
/// its own writes are all inserted, and announces again what it finds. Thread-safe.
class NameCollector {
 public:
  NameCollector(Database& database, SharedCatalog& catalog, Sequencer& sequencer, Inserter& inserter,
                MemoryPool& memory)
      : database_(database), catalog_(catalog), sequencer_(sequencer), inserter_(inserter), memory_(memory) {}

  /// For the sensors of a delete.
  void retire(const TableName& table, std::span<const SensorId> sensors);

  /// For the scheduler's passes. `purge` has ClickHouse drop a table's expired cells, which takes their names.
  void run(Scheduler::Pass& pass, const std::function<void(const KnownTable&)>& purge);

 private:
  [[nodiscard]] View view_of(KnownTable table) const;
  void settle(const TableName& table, std::span<const SensorId> sensors, const std::stop_token& stop);
  void check_retirements(const std::stop_token& stop);

  Database& database_;
  SharedCatalog& catalog_;
  Sequencer& sequencer_;
  Inserter& inserter_;
  MemoryPool& memory_;
  std::mutex mutex_;
  std::map<TableName, std::chrono::steady_clock::time_point> forgetting_tried_at_;
};

}  // namespace weft::clickhouse
