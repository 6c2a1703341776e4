#pragma once

#include "store/clickhouse/scan/cell_source.hpp"

namespace weft::clickhouse {

/// Streams the cells themselves, less those under `hidden`'s spans. ClickHouse sorts all of a result before it sends
/// any, and many readers stop early. So each query reads only a stretch of the times or the sensors, longer than the
/// last, and the first cells, the head, come from queries with a limit, which are cheap to sort.
class CellScan final : public Scan {
 public:
  CellScan(CellSource source, KeyOrder order, bool descending, Tombstones hidden);

  std::optional<ScanStep> next() override;
  [[nodiscard]] ScanCost cost() const override;

 private:
  /// Gathers whole rows, until there are enough for a step. False at the end.
  bool gather();
  /// False if there is nothing left to ask for.
  bool ask_for_more();
  /// Takes the next stretch off what is unasked, as a condition.
  [[nodiscard]] std::string next_stretch();
  [[nodiscard]] std::string next_times();
  [[nodiscard]] std::string next_sensors();
  /// From the row that the head ended in, which its limit may have cut.
  [[nodiscard]] std::string after_the_head() const;

  CellSource source_;
  KeyOrder order_;
  bool descending_;
  Tombstones hidden_;
  std::optional<Rows> rows_;
  uint64_t earlier_bytes_ = 0;            ///< Of the queries before `rows_`.
  std::optional<size_t> head_cells_ = 0;  ///< Read so far, while the head lasts.
  std::string stretch_;                   ///< That of `rows_`.
  TimeRange unasked_;                     ///< Empty after the last stretch, of either kind.
  Duration stretch_time_ = kMinute;
  size_t asked_sensors_ = 0;

  GatheredCells cells_;
  Chunk ready_;
  std::string sensor_;  ///< The key of the last cell read, whose row may have more.
  Time time_ = 0;
  size_t row_start_ = 0;  ///< In `cells_`.
};

}  // namespace weft::clickhouse
