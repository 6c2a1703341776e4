#pragma once

#include <memory>
#include <mutex>

#include "store/catalog/attribute_index.hpp"

namespace weft {

/// Retired sensors and columns, each ascending.
struct RetiredNames {
  std::vector<SensorId> sensors;
  std::vector<ColumnId> columns;

  [[nodiscard]] size_t size() const { return sensors.size() + columns.size(); }
};

/// What is known of one table apart from its readings. Only `Catalog`, on the writer's thread, changes it.
/// An id keeps its name for as long as this lives: to forget names, the catalog puts a copy in its place.
class TableCatalog {
 public:
  TableCatalog(TableId id, TableName name, MemoryPool& pool);
  /// A copy without `forgotten`. `original` must never change again.
  TableCatalog(const TableCatalog& original, const RetiredNames& forgotten, MemoryPool& pool);

  // For any thread.
  [[nodiscard]] TableId id() const { return id_; }
  [[nodiscard]] const TableName& name() const { return name_; }
  [[nodiscard]] const NameTable<SensorId>& sensors() const { return sensors_; }
  [[nodiscard]] const NameTable<ColumnId>& columns() const { return columns_; }
  [[nodiscard]] const AttributeIndex& attributes() const { return attributes_; }
  /// As it is now. The result never changes.
  [[nodiscard]] std::shared_ptr<const TableState> state() const;
  [[nodiscard]] std::shared_ptr<const TableSettings> settings() const;
  /// In name order, without those that `state` has retired.
  [[nodiscard]] std::vector<SensorId> select(const SensorSelector& selector, const TableState& state) const;
  [[nodiscard]] RetiredNames retired(const TableState& state) const;

  // For the writer.
  /// Good until the next change.
  [[nodiscard]] const TableState& state_as_writer() const { return *state_; }
  /// Notes a row that is let in, for `Catalog::settle`.
  void note_write(SensorId sensor, const ColumnSet& columns) {
    if (!watched_.empty()) [[unlikely]] {
      if (const auto found = watched_.find(sensor); found != watched_.end()) found->second.add(columns);
    }
  }

 private:
  friend class Catalog;

  template <typename Change>
  void change_state(Change change) {
    const std::lock_guard guard(mutex_);
    if (std::exchange(is_state_shared_, false)) state_ = std::make_shared<TableState>(*state_);
    change(*state_);
    count_memory();
  }
  void count_memory();

  TableId id_;
  TableName name_;
  Reservation memory_;
  NameTable<SensorId> sensors_;
  NameTable<ColumnId> columns_;
  AttributeIndex attributes_;
  /// Sensors whose readings are being looked for, with the columns that they have been sent since.
  boost::unordered_flat_map<SensorId, ColumnSet> watched_;

  mutable std::mutex mutex_;
  std::shared_ptr<TableState> state_;
  mutable bool is_state_shared_ = false;
};

/// A table's catalog at one moment.
struct CatalogSnapshot {
  std::shared_ptr<const TableCatalog> table;
  std::shared_ptr<const TableState> state = table->state();
};

}  // namespace weft
