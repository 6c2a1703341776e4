#pragma once

#include "store/clickhouse/scan/cell_source.hpp"
#include "store/clickhouse/scan/stretches.hpp"

namespace weft::clickhouse {

/// Streams the cells themselves, less those under `hidden`'s spans. ClickHouse sorts all of a result before it sends
/// any, and many readers stop early. So each query reads only a stretch of the sensors or of the times, which is first
/// counted, and holds at most a few times as many cells as all those before it.
class CellScan final : public Scan {
 public:
  CellScan(CellSource source, KeyOrder order, bool descending, Tombstones hidden);

  std::optional<ScanStep> next() override;
  [[nodiscard]] ScanCost cost() const override;

 private:
  /// Gathers whole rows, until there are enough for a step. False at the end.
  bool gather();
  /// The next stretch that has cells, as conditions that each start with AND. Nothing at the end.
  [[nodiscard]] std::optional<std::string> next_stretch();
  /// The stretches on offer, as such conditions.
  [[nodiscard]] std::string and_offered_sensors() const;
  [[nodiscard]] std::string and_offered_times() const;
  [[nodiscard]] uint64_t most_cells() const;

  CellSource source_;
  KeyOrder order_;
  bool descending_;
  Tombstones hidden_;
  std::optional<Rows> rows_;
  uint64_t earlier_bytes_ = 0;  ///< Of the queries before `rows_`.

  /// Both count from the end at which the scan starts. In the order of time, all the sensors count as one.
  Stretches sensors_;
  std::optional<Stretches> times_;  ///< Of `span_`, while one sensor has too many cells.
  TimeRange span_;
  uint64_t asked_cells_ = 0;

  GatheredCells cells_;
  Chunk ready_;
  std::string sensor_;  ///< The key of the last cell read, whose row may have more.
  Time time_ = 0;
};

}  // namespace weft::clickhouse
