#pragma once

#include "store/clickhouse/scan/cell_source.hpp"
#include "store/model/buckets.hpp"
#include "store/model/series_summary.hpp"

namespace weft::clickhouse {

/// SQL for a number that is the same for two times exactly if their bucket is. Nothing if buckets are too many or too
/// uneven to say so briefly.
std::optional<std::string> bucket_expression(const CellSource& source, const Buckets& buckets);

/// Has ClickHouse summarize each bucket. A series may have several summaries in one, each for cells of one type.
class SummaryRows {
 public:
  /// Totals always come. Of the other `parts`, it knows the ends and the deviation.
  SummaryRows(CellSource source, std::string_view bucket, KeyOrder order, bool descending, SummaryParts parts = {});

  /// Its time is that of its first cell. It lacks its deviation if ClickHouse's floats may have lost digits of that.
  [[nodiscard]] std::optional<SeriesSummary> next();
  [[nodiscard]] ScanCost cost() const { return {.via = source_.via(), .bytes_read = rows_.received_bytes()}; }

 private:
  CellSource source_;
  SummaryParts parts_;
  Rows rows_;
};

/// Has ClickHouse total each bucket, so that no cell crosses the network.
class SummaryScan final : public Scan {
 public:
  SummaryScan(CellSource source, std::string_view bucket, KeyOrder order, bool descending);

  std::optional<ScanStep> next() override;
  [[nodiscard]] ScanCost cost() const override { return rows_.cost(); }

 private:
  [[nodiscard]] std::optional<Summary> read_summary();

  SummaryRows rows_;
  std::optional<Summary> ahead_;
};

}  // namespace weft::clickhouse
