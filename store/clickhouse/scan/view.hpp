#pragma once

#include "store/clickhouse/scan/cell_source.hpp"
#include "store/view/catalog_view.hpp"

namespace weft::clickhouse {

/// A table's catalog at one moment, and its cells as ClickHouse has them when asked: there is no snapshot of those.
class View final : public CatalogView {
 public:
  View(Database& database, KnownTable table, Time now, MemoryPool& memory)
      : CatalogView(table.catalog, now), database_(database), table_(std::move(table)), memory_(memory) {}

  [[nodiscard]] std::unique_ptr<Scan> scan(ScanRequest request) const override;
  [[nodiscard]] Chunk edge(const EdgeRequest& request) const override;

  /// As `scan`, with `hidden` in place of what the settings hide.
  [[nodiscard]] std::unique_ptr<Scan> scan_under(const Tombstones& hidden, ScanRequest request) const;
  [[nodiscard]] const KnownTable& table() const { return table_; }
  [[nodiscard]] Selection everything() const;

 private:
  /// `starts_at_a_time` says that the reader goes by time, and may stop early.
  [[nodiscard]] KeyOrder cheaper_table(const Selection& selection, bool starts_at_a_time = false) const;
  [[nodiscard]] Chunk unlimited_edge(const EdgeRequest& request) const override { return edge_under({}, request); }
  /// `hidden` has no spans.
  [[nodiscard]] Chunk edge_under(const Tombstones& hidden, const EdgeRequest& request) const;
  [[nodiscard]] Chunk ask_for_edge(const Tombstones& hidden, const EdgeRequest& request) const;
  /// Those for which `found` may not be the whole answer.
  [[nodiscard]] std::vector<SensorId> sensors_lacking(const EdgeRequest& request, const Chunk& found) const;

  Database& database_;
  KnownTable table_;
  MemoryPool& memory_;
};

}  // namespace weft::clickhouse
