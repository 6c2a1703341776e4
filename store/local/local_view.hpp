#pragma once

#include "store/local/scan/newest_cache.hpp"
#include "store/local/scan/snapshot.hpp"
#include "store/table_view.hpp"

namespace weft {

/// A snapshot as queries see it: less what retention and version limits hide at `now`.
class LocalView final : public TableView {
 public:
  LocalView(Snapshot snapshot, ScanMeans means, NewestCache& newest, Time now);

  [[nodiscard]] const TableSettings& settings() const override { return *settings_; }
  [[nodiscard]] std::span<const std::string> columns() const override { return *columns_; }
  [[nodiscard]] std::vector<SensorId> sensors(const SensorSelector& selector) const override;
  [[nodiscard]] std::string_view sensor_name(SensorId sensor) const override;
  [[nodiscard]] std::vector<Attribute> attributes(SensorId sensor) const override;
  [[nodiscard]] std::vector<std::string> attribute_names() const override;
  [[nodiscard]] std::vector<ColumnId> columns_of(std::span<const SensorId> sensors) const override;
  [[nodiscard]] std::unique_ptr<Scan> scan(ScanRequest request) const override;
  [[nodiscard]] Chunk edge(const EdgeRequest& request) const override;

  [[nodiscard]] const Snapshot& snapshot() const { return snapshot_; }
  /// What retention hides in some columns.
  [[nodiscard]] Tombstones expired(std::span<const ColumnId> columns) const;
  /// What version limits hide of a selection, whatever its times.
  [[nodiscard]] Tombstones surplus_versions(const Selection& selection, const std::stop_token& stop) const;

 private:
  [[nodiscard]] Tombstones hidden(const Selection& selection, const std::stop_token& stop) const;
  [[nodiscard]] Chunk search(const Snapshot& snapshot, const EdgeRequest& request, const Tombstones& hidden) const;
  [[nodiscard]] Chunk newest(const EdgeRequest& request) const;

  Snapshot snapshot_;
  ScanMeans means_;
  NewestCache& newest_;
  Time now_;
  std::shared_ptr<const TableSettings> settings_;
  std::shared_ptr<const std::vector<std::string>> columns_;
};

}  // namespace weft
