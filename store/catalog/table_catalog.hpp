#pragma once

#include <map>
#include <memory>
#include <mutex>

#include "store/catalog/attribute_index.hpp"
#include "store/catalog/column_set.hpp"
#include "store/catalog/sensor_names.hpp"
#include "store/disk/bytes.hpp"

namespace weft {

using TableId = uint32_t;

/// What is known of one table apart from its readings. Only `Catalog`, on the writer's thread, changes it.
class TableCatalog {
 public:
  TableCatalog(TableId id, TableName name, MemoryPool& pool);

  [[nodiscard]] TableId id() const { return id_; }
  [[nodiscard]] const TableName& name() const { return name_; }
  [[nodiscard]] const SensorNames& sensors() const { return sensors_; }
  [[nodiscard]] const AttributeIndex& attributes() const { return attributes_; }
  [[nodiscard]] std::shared_ptr<const TableSettings> settings() const;
  /// By id.
  [[nodiscard]] std::shared_ptr<const std::vector<std::string>> columns() const;
  [[nodiscard]] ColumnSet columns_of(SensorId sensor) const;
  /// In name order, without those whose columns were all deleted.
  [[nodiscard]] std::vector<SensorId> select(const SensorSelector& selector) const;
  /// How many of those there are in all.
  [[nodiscard]] size_t count_sensors() const { return has_emptied_sensors_ ? select({}).size() : sensors_.size(); }

  // These take no lock, so only the writer may call them.
  [[nodiscard]] size_t column_count() const { return column_names_.size(); }
  [[nodiscard]] std::optional<ColumnId> find_column(std::string_view name) const;
  [[nodiscard]] bool has_columns(SensorId sensor, const ColumnSet& columns) const {
    const uint64_t first = sensors_.at(sensor).first_columns.load(std::memory_order_relaxed);
    return columns.words.size() == 1 ? (columns.words[0] & ~first) == 0 : has_later_columns(sensor, columns);
  }

 private:
  friend class Catalog;

  [[nodiscard]] bool has_later_columns(SensorId sensor, const ColumnSet& columns) const;
  void add_sensor(std::string_view name);
  void add_column(std::string_view name);
  void set_columns(SensorId sensor, const ColumnSet& columns);
  void set_settings(TableSettings settings);

  TableId id_;
  TableName name_;
  Reservation memory_;
  SensorNames sensors_;
  AttributeIndex attributes_;
  std::atomic<bool> has_emptied_sensors_ = false;
  std::atomic<bool> has_wide_sensors_ = false;

  mutable std::mutex mutex_;
  std::shared_ptr<const TableSettings> settings_;
  std::vector<std::string> column_names_;
  boost::unordered_flat_map<std::string, ColumnId, TextHash, std::equal_to<>> column_ids_;
  mutable std::shared_ptr<const std::vector<std::string>> shared_columns_;  ///< Made when asked for.
  boost::unordered_flat_map<SensorId, ColumnSet> wide_sensors_;             ///< Those with a column past 63.
};

}  // namespace weft
