#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <set>

#include "store/catalog/changes.hpp"

namespace weft {

/// Namespaces, tables, and the ids of their sensors and columns, which are never reused.
/// One thread, the writer, changes it. A change takes effect at once, and waits in `unlogged` for the log.
class Catalog {
 public:
  explicit Catalog(MemoryPool& pool) : pool_(pool) {}

  // For any thread.
  /// Throws Fault::NotFound.
  [[nodiscard]] std::shared_ptr<TableCatalog> get(const TableName& name) const;
  /// Null if there is none.
  [[nodiscard]] std::shared_ptr<TableCatalog> find(const TableName& name) const;
  [[nodiscard]] std::shared_ptr<TableCatalog> find(TableId table) const;
  [[nodiscard]] std::vector<std::string> namespaces() const;
  /// Sorted by name. Throws Fault::NotFound.
  [[nodiscard]] std::vector<std::shared_ptr<TableCatalog>> tables_in(const std::string& space) const;
  [[nodiscard]] std::vector<std::shared_ptr<TableCatalog>> tables() const;
  /// Whether its share of the memory budget leaves room for new names.
  [[nodiscard]] bool has_room() const { return pool_.used_bytes() < pool_.capacity_bytes(); }
  /// The sensor whose attributes are to change. Throws if there is none, or no room.
  SensorId check_attributes(const TableCatalog& table, std::string_view id,
                            std::span<const AttributeChange> changes) const;

  // For the writer.
  void add_namespace(std::string_view name);
  /// It has no tables left.
  void drop_namespace(std::string_view name);
  std::shared_ptr<TableCatalog> add_table(const TableName& name);
  void drop_table(const TableCatalog& table);
  void set_settings(const TableCatalog& table, const TableSettings& settings);
  ColumnId add_column(const TableCatalog& table, std::string_view name);
  SensorId add_sensor(const TableCatalog& table, std::string_view name);
  void add_sensor_columns(const TableCatalog& table, SensorId sensor, const ColumnSet& columns);
  void remove_sensor_columns(const TableCatalog& table, SensorId sensor, const ColumnSet& columns);
  void change_attribute(const TableCatalog& table, SensorId sensor, const AttributeChange& change);

  /// Makes sure that a replayed row can be read. If the log lost a name, a stand-in such as `lost-7` takes its place.
  void vouch_for(TableId table, SensorId sensor, const ColumnSet& columns);
  /// Replays changes. Throws Fault::Corrupt.
  void apply(std::string_view changes);

  [[nodiscard]] std::string_view unlogged() const { return unlogged_.view(); }
  /// Returns whether a table's drop was among them.
  bool mark_logged() {
    unlogged_ = {};
    return std::exchange(has_unlogged_drop_, false);
  }
  /// The changes that lead from nothing to the present state.
  [[nodiscard]] ByteWriter whole() const;
  /// Whether something was dropped since the last call.
  bool take_dropped() { return std::exchange(dropped_, false); }

 private:
  template <typename Write>
  void record(Write write);
  void apply_to_table(Change change, TableCatalog& table, ByteReader& in);
  TableCatalog& define_table(TableId table, TableName name);
  static void stand_in_for_sensors(TableCatalog& table, size_t count);
  static void stand_in_for_columns(TableCatalog& table, size_t count);

  MemoryPool& pool_;
  mutable std::mutex mutex_;
  std::set<std::string> namespaces_;
  std::map<TableName, std::shared_ptr<TableCatalog>> by_name_;
  boost::unordered_flat_map<TableId, std::shared_ptr<TableCatalog>> by_id_;
  TableId used_table_ids_ = 0;
  ByteWriter unlogged_;
  bool dropped_ = false;
  bool has_unlogged_drop_ = false;
};

}  // namespace weft
