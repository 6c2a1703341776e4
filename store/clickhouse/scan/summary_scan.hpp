#pragma once

#include "store/clickhouse/scan/cell_source.hpp"
#include "store/model/buckets.hpp"

namespace weft::clickhouse {

/// SQL for a number that is the same for two times exactly if their bucket is. Nothing if buckets are too many or too
/// uneven to say so briefly.
std::optional<std::string> bucket_expression(const CellSource& source, const Buckets& buckets);

/// Has ClickHouse total each bucket, so that no cell crosses the network.
class SummaryScan final : public Scan {
 public:
  SummaryScan(CellSource source, std::string_view bucket, KeyOrder order, bool descending);

  std::optional<ScanStep> next() override;
  [[nodiscard]] ScanCost cost() const override { return {.via = source_.via(), .bytes_read = rows_.received_bytes()}; }

 private:
  [[nodiscard]] std::optional<Summary> read_summary();

  CellSource source_;
  Rows rows_;
  std::optional<Summary> ahead_;
};

}  // namespace weft::clickhouse
