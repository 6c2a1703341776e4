#pragma once

#include "store/catalog/table_catalog.hpp"
#include "store/view/tombstone.hpp"

namespace weft {

/// The part of a view that does not depend on where cells are kept: names, and what the settings hide at `now`.
class CatalogView : public TableView {
 public:
  CatalogView(std::shared_ptr<const TableCatalog> table, Time now);

  [[nodiscard]] const TableSettings& settings() const override { return *settings_; }
  [[nodiscard]] std::span<const std::string> columns() const override { return *columns_; }
  [[nodiscard]] std::vector<SensorId> sensors(const SensorSelector& selector) const override;
  [[nodiscard]] std::string_view sensor_name(SensorId sensor) const override;
  [[nodiscard]] std::vector<Attribute> attributes(SensorId sensor) const override;
  [[nodiscard]] std::vector<std::string> attribute_names() const override;
  [[nodiscard]] std::vector<ColumnId> columns_of(std::span<const SensorId> sensors) const override;

  /// What retention hides in some columns.
  [[nodiscard]] Tombstones expired(std::span<const ColumnId> columns) const;
  /// What version limits hide of a selection, whatever its times.
  [[nodiscard]] Tombstones surplus_versions(const Selection& selection, const std::stop_token& stop) const;

  /// Both of the above.
  [[nodiscard]] Tombstones hidden(const Selection& selection, const std::stop_token& stop) const;

 private:
  /// As `edge`, before retention and version limits.
  [[nodiscard]] virtual Chunk unlimited_edge(const EdgeRequest& request) const = 0;

  std::shared_ptr<const TableCatalog> table_;
  Time now_;
  std::shared_ptr<const TableSettings> settings_;
  std::shared_ptr<const std::vector<std::string>> columns_;
};

}  // namespace weft
