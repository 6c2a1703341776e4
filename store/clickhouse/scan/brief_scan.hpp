#pragma once

#include "store/clickhouse/scan/cell_source.hpp"

namespace weft::clickhouse {

/// Whether a selection has few cells even if each series has one a second.
bool is_brief(const Selection& selection);

/// Fetches a brief selection as one step, by one plain query. For so few cells that costs ClickHouse less than to
/// count, sort or summarize them. If they prove to be too many, the scan that `otherwise` makes takes over.
class BriefScan final : public Scan {
 public:
  using MakeScan = std::function<std::unique_ptr<Scan>(CellSource)>;

  BriefScan(CellSource source, Tombstones hidden, MakeScan otherwise)
      : source_(std::move(source)),
        hidden_(std::move(hidden)),
        otherwise_(std::move(otherwise)),
        cost_{.via = source_->via()} {}

  std::optional<ScanStep> next() override;
  [[nodiscard]] ScanCost cost() const override;

 private:
  /// Nothing if they are too many.
  std::optional<Chunk> fetch_all(CellSource& source);

  std::optional<CellSource> source_;  ///< Until it has been asked.
  Tombstones hidden_;
  MakeScan otherwise_;
  std::unique_ptr<Scan> longer_;
  ScanCost cost_;
};

}  // namespace weft::clickhouse
