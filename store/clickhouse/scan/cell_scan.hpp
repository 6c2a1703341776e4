#pragma once

#include "store/clickhouse/scan/cell_source.hpp"

namespace weft::clickhouse {

/// Streams the cells themselves, less those under `hidden`'s spans. ClickHouse sorts all of a result before it sends
/// any, and many readers stop early, so the first cells come from a query of their own that is cheap to sort.
class CellScan final : public Scan {
 public:
  CellScan(CellSource source, KeyOrder order, bool descending, Tombstones hidden);

  std::optional<ScanStep> next() override;
  [[nodiscard]] ScanCost cost() const override;

 private:
  /// Gathers whole rows, until there are enough for a step. False at the end.
  bool gather();
  void ask_for_the_rest();

  CellSource source_;
  KeyOrder order_;
  bool descending_;
  Tombstones hidden_;
  std::optional<Rows> rows_;
  std::optional<size_t> head_cells_ = 0;  ///< Read so far, while the first query lasts.
  uint64_t head_bytes_ = 0;

  GatheredCells cells_;
  Chunk ready_;
  std::string sensor_;  ///< The key of the last cell read, whose row may have more.
  Time time_ = 0;
  size_t row_start_ = 0;  ///< In `cells_`.
};

}  // namespace weft::clickhouse
