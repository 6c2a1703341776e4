#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <set>

#include "store/catalog/changes.hpp"

namespace weft {

/// What the stored cells say of a sensor that was in doubt.
struct Liveness {
  SensorId sensor;
  ColumnSet columns;  ///< Those in which it has readings.
  Time alive_until = kMaxTime;
};

/// Columns that a sensor is sent for the first time.
struct NewColumns {
  TableId table;
  SensorId sensor;
  ColumnSet columns;
};

/// Namespaces, tables, and the ids of their sensors and columns.
/// One thread, the writer, changes it. A change takes effect at once, and waits in `unlogged` for the log.
///
/// A sensor or column with no readings left is retired, which hides it. Once no stored cell has its id it can be
/// forgotten, which frees its memory. Once that is flushed, its id can be given to another.
class Catalog {
 public:
  explicit Catalog(MemoryPool& pool) : pool_(pool), namespace_memory_(pool) {}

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
  /// As `Store::attributes_of`.
  [[nodiscard]] std::vector<Attribute> attributes_of(const TableName& table, std::string_view sensor) const;
  /// Changes just before a sensor or column is retired or forgotten.
  [[nodiscard]] uint64_t removals() const { return removals_; }

  /// Whether its share of the memory budget leaves room for new names. Indexes give way to them.
  [[nodiscard]] bool has_room(size_t bytes = 0) const;
  /// Whether memory should be freed at the first chance.
  [[nodiscard]] bool is_crowded() const { return pool_.used_bytes() > pool_.capacity_bytes() / 4 * 3; }
  /// For `Store::problems`, if it is nearly full.
  [[nodiscard]] std::optional<std::string> problem() const;
  void clear_indexes() const;
  // These throw Fault::TooLarge if there is no room for the change.
  void check_namespace(const std::string& name) const;
  /// `table` is null if it is to be created.
  void check_settings(const TableCatalog* table, const TableSettings& settings) const;
  /// Returns those of `changes` that are to be made. A sender's that do not fit are left out, and nothing is thrown.
  [[nodiscard]] Units checked_units(const CatalogSnapshot& table, const Units& changes, UnitSource source,
                                    size_t most_units) const;
  void check_attributes(const CatalogSnapshot& table, std::span<const AttributeEdit> edits) const;

  // For the writer.
  void add_namespace(std::string_view name);
  /// It has no tables left.
  void drop_namespace(std::string_view name);
  std::shared_ptr<TableCatalog> add_table(const TableName& name);
  void drop_table(const TableCatalog& table);
  ColumnId add_column(TableCatalog& table, std::string_view name);
  SensorId add_sensor(TableCatalog& table, std::string_view name);
  /// `alive_until` is when the first of the cells that they are added for expires.
  void add_sensor_columns(const TableCatalog& table, SensorId sensor, const ColumnSet& columns, Time alive_until);
  /// A sensor that is left with none also loses the attributes that were set by hand.
  void remove_sensor_columns(const TableCatalog& table, SensorId sensor, const ColumnSet& columns);
  void change_attribute(const TableCatalog& table, SensorId sensor, const AttributeChange& change);
  /// An empty one takes the column's away.
  void set_unit(const TableCatalog& table, std::string_view column, std::string_view unit);
  /// Those of `names` that are still retired. `table` is replaced by a copy.
  void forget(const TableCatalog& table, const RetiredNames& names);

  // Also for the writer, but not logged: the caller makes these durable in its own way.
  static void set_settings(TableCatalog& table, std::shared_ptr<const TableSettings> settings);
  /// Has views, and the next `settle`, ask the stored cells about these sensors.
  static void doubt(TableCatalog& table, std::span<const SensorId> sensors);
  /// Lets the ids of forgotten names be given out again.
  static void reuse_ids(TableCatalog& table);

  // Settling a doubt takes the writer two steps, with a look at the stored cells, on any thread, between them.
  static void watch(TableCatalog& table, std::span<const SensorId> sensors);
  /// Returns the columns that were found empty and have not been written since `watch`, for the caller to remove.
  std::vector<Liveness> settle(TableCatalog& table, std::span<const Liveness> found);
  /// To be called after the last of those.
  static void find_first_doubt(TableCatalog& table);

  /// Makes sure that a replayed row can be read. If the log lost a name, a stand-in such as `lost-7` takes its place.
  void restore_lost_names(TableId table, SensorId sensor, const ColumnSet& columns);
  /// Likewise for a table that the manifest lists, and whose name it may know. Null if it has been dropped since.
  std::shared_ptr<TableCatalog> restore_lost_table(TableId table, const TableName* name);
  /// Replays changes. Throws Fault::Corrupt.
  void apply(std::string_view changes);

  /// Every table that there has been has a lower id.
  [[nodiscard]] uint32_t table_id_limit() const { return used_table_ids_; }
  [[nodiscard]] std::string_view unlogged() const { return unlogged_.view(); }
  /// Those among the unlogged changes.
  [[nodiscard]] std::span<const NewColumns> new_columns() const { return new_columns_; }
  /// To be called when the rows that came with the unlogged changes could not be stored.
  void doubt_new_columns();
  /// Returns whether a table's drop was among them.
  bool mark_logged();
  /// Calls `write` with the changes that lead from nothing to the present state, some at a time.
  void write_whole(const std::function<void(std::string_view)>& write) const;
  /// Whether a name was dropped or forgotten since the last call.
  bool take_dropped();

 private:
  template <typename Write>
  void record(Write write);
  void set_alive_until(const TableCatalog& table, SensorId sensor, Time time);
  void apply_to_namespace(Change change, const std::string& name);
  void apply_to_table(Change change, std::shared_ptr<TableCatalog> table, ByteReader& in);
  void apply_to_sensor(Change change, TableCatalog& table, ByteReader& in);
  template <typename Id>
  void apply_name(std::shared_ptr<TableCatalog> table, Id id, std::string_view name);
  std::shared_ptr<TableCatalog> apply_forget(const TableCatalog& table, RetiredNames names);
  std::shared_ptr<TableCatalog> define_table(TableId table, TableName name);

  MemoryPool& pool_;
  mutable std::mutex mutex_;
  std::set<std::string> namespaces_;
  Reservation namespace_memory_;
  std::map<TableName, std::shared_ptr<TableCatalog>> by_name_;
  boost::unordered_flat_map<TableId, std::shared_ptr<TableCatalog>> by_id_;
  std::atomic<uint64_t> removals_ = 0;

  uint32_t used_table_ids_ = 0;
  ByteWriter unlogged_;
  std::vector<NewColumns> new_columns_;
  std::set<TableId> dropped_tables_;  ///< Since `take_dropped`.
  bool has_forgotten_ = false;
  bool has_unlogged_drop_ = false;
};

}  // namespace weft
