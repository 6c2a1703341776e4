#pragma once

#include "store/clickhouse/scan/cell_source.hpp"
#include "store/summary_view.hpp"
#include "store/view/catalog_view.hpp"

namespace weft::clickhouse {

/// A table's catalog at one moment, and its cells as ClickHouse has them when asked: there is no snapshot of those.
/// It has no lasting summaries, and its quick ones are worked out when they are asked for.
class View final : public CatalogView, private SummaryView {
 public:
  View(Database& database, KnownTable table, Time now, MemoryPool& memory)
      : CatalogView(table.catalog, now, memory), database_(database), table_(std::move(table)) {}

  [[nodiscard]] std::unique_ptr<Scan> scan_under(Tombstones hidden, ScanRequest request) const override;
  [[nodiscard]] Chunk edge(const EdgeRequest& request) const override;
  [[nodiscard]] Chunk unlimited_edge(const EdgeRequest& request) const override { return edge_under({}, request); }
  [[nodiscard]] const SummaryView* summaries() const override { return this; }

  /// The time of each sensor's newest cell in each column, whether the catalog says that it has any or not.
  [[nodiscard]] Chunk newest_of_any(const Selection& selection, const std::stop_token& stop) const;
  [[nodiscard]] const KnownTable& table() const { return table_; }

 private:
  [[nodiscard]] bool may_have_any(const SummaryRequest& request) const override;
  bool read(const SummaryRequest& request, SummarySink& sink, ScanCost& cost) const override;
  [[nodiscard]] TimeRange lasting_times(const Selection& /*selection*/,
                                        const std::stop_token& /*stop*/) const override {
    return TimeRange::none();
  }
  [[nodiscard]] Chunk meter_levels(const Selection& /*selection*/, const std::stop_token& /*stop*/) const override {
    return {};
  }
  [[nodiscard]] std::unique_ptr<TableView> as_table() const override;

  [[nodiscard]] Chunk edge_under(const Tombstones& hidden, const EdgeRequest& request) const;

  Database& database_;
  KnownTable table_;
};

}  // namespace weft::clickhouse
