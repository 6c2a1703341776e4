#pragma once

#include <mutex>

#include "store/catalog/catalog.hpp"
#include "store/view/tombstone.hpp"

namespace weft {

/// The part of a view that does not depend on where cells are kept: names, and what the settings hide at `now`.
/// The catalog may list sensors and columns that have no readings left, so it asks the cells about those in doubt.
class CatalogView : public TableView {
 public:
  /// Without `settings`, the catalog's hold.
  CatalogView(CatalogSnapshot catalog, Time now, MemoryPool& memory,
              std::shared_ptr<const TableSettings> settings = {});

  [[nodiscard]] const TableSettings& settings() const final { return *settings_; }
  [[nodiscard]] const Units& units() const final { return catalog_.state->units(); }
  [[nodiscard]] std::vector<SensorId> sensors(const SensorSelector& selector) const final;
  [[nodiscard]] std::string_view sensor_name(SensorId sensor) const final;
  [[nodiscard]] std::vector<Attribute> attributes(SensorId sensor) const final;
  [[nodiscard]] std::vector<std::string> attribute_names() const final;
  [[nodiscard]] std::vector<ColumnId> columns_of(std::span<const SensorId> sensors) const final;
  [[nodiscard]] std::vector<ColumnId> columns() const final;
  [[nodiscard]] std::string_view column_name(ColumnId column) const final;
  [[nodiscard]] std::optional<ColumnId> find_column(std::string_view name) const final;
  [[nodiscard]] std::unique_ptr<Scan> scan(ScanRequest request) const final;

  /// As `scan`, with `hidden` in place of what the settings hide.
  [[nodiscard]] virtual std::unique_ptr<Scan> scan_under(Tombstones hidden, ScanRequest request) const = 0;
  /// As `edge`, before retention and version limits.
  [[nodiscard]] virtual Chunk unlimited_edge(const EdgeRequest& request) const = 0;

  [[nodiscard]] const CatalogSnapshot& catalog() const { return catalog_; }
  [[nodiscard]] Time now() const { return now_; }
  [[nodiscard]] MemoryPool& memory() const { return memory_; }
  /// Every cell that it has. It may name sensors and columns that have none.
  [[nodiscard]] Selection everything() const;
  [[nodiscard]] size_t count_sensors() const;
  /// Asks the stored cells in which columns each of `sensors` has readings. Damaged cells are taken to be there.
  [[nodiscard]] std::vector<Liveness> look_for(std::vector<SensorId> sensors, const std::stop_token& stop) const;

 private:
  void look_for(std::span<const SensorId> sensors, const std::stop_token& stop, std::vector<Liveness>& found) const;
  [[nodiscard]] bool has_doubts() const { return catalog_.state->first_doubt() < now_; }
  /// These two need `mutex_`.
  void settle_doubts(std::span<const SensorId> sensors) const;
  [[nodiscard]] ColumnSet settled_columns_of(SensorId sensor) const;

  CatalogSnapshot catalog_;
  std::shared_ptr<const TableSettings> settings_;
  Time now_;
  MemoryPool& memory_;

  mutable std::mutex mutex_;
  enum class Finding : uint8_t { NotAsked, AllColumns, SomeColumns, NoColumns };
  mutable std::vector<Finding> findings_;  ///< By sensor id.
  mutable boost::unordered_flat_map<SensorId, ColumnSet> some_columns_;
  mutable std::optional<std::vector<std::string>> attribute_names_;
};

/// For a view that has lost `what` it held. Throws Fault::Unavailable.
[[noreturn]] void fail_as_too_slow(std::string_view what);

}  // namespace weft
