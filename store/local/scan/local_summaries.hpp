#pragma once

#include "store/local/scan/snapshot.hpp"
#include "store/local/summary/fields.hpp"
#include "store/summary_view.hpp"
#include "store/view/catalog_view.hpp"

namespace weft {

/// The summaries in a view's snapshot. Both must outlive it.
class LocalSummaries final : public SummaryView {
 public:
  LocalSummaries(const CatalogView& view, const Snapshot& snapshot, ScanResources resources)
      : view_(view), snapshot_(snapshot), resources_(resources) {}

  [[nodiscard]] bool may_have_any(const SummaryRequest& request) const override;
  bool read(const SummaryRequest& request, SummarySink& sink, ScanCost& cost) const override;
  [[nodiscard]] TimeRange lasting_times(const Selection& selection, const std::stop_token& stop) const override;
  [[nodiscard]] Chunk meter_levels(const Selection& selection, const std::stop_token& stop) const override;
  [[nodiscard]] std::unique_ptr<TableView> as_table() const override;

  [[nodiscard]] bool may_have_lasting(TimeRange times) const;
  /// As `TableView::edge`, of the readings that lasting summaries keep: each series' first, or its last two.
  /// Sensors that have all their cells in `found` are passed over.
  [[nodiscard]] Chunk edge(const EdgeRequest& request, const Chunk& found) const;
  /// Scans the rows of lasting summaries. The request's columns are `field_ids`.
  [[nodiscard]] std::unique_ptr<Scan> scan_lasting(ScanRequest request) const;

 private:
  using CellsOfRow = std::function<std::vector<KeptCell>(SummaryDecoder&, uint32_t row)>;

  /// Cuts `times` where no segment of lasting summaries spans, from one end on.
  [[nodiscard]] std::vector<TimeRange> windows_in(TimeRange times, EdgeRequest::End end) const;
  [[nodiscard]] std::unique_ptr<Scan> scan_fields(Selection selection, const SummaryFields& fields,
                                                  const std::stop_token& stop) const;
  [[nodiscard]] Chunk nearest(const EdgeRequest& request, Chunk found, const SummaryFields& fields,
                              const CellsOfRow& cells_of) const;

  const CatalogView& view_;
  const Snapshot& snapshot_;
  ScanResources resources_;
};

}  // namespace weft
