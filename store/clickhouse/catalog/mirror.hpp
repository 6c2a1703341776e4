#pragma once

#include <array>
#include <deque>

#include "store/catalog/admission.hpp"
#include "store/clickhouse/server/database.hpp"
#include "store/view/tombstone.hpp"

namespace weft::clickhouse {

/// Stands for the name of a sensor or column where that may be forgotten, and may come back.
enum class NameHash : uint64_t {};
inline NameHash hash_of(std::string_view name) { return NameHash{checksum(name)}; }

/// Hides the cells in a range that are older than itself.
struct Erasure {
  Version version = UINT64_MAX;
  std::optional<std::vector<NameHash>> sensors;  ///< Ascending. Without a list, all.
  std::vector<NameHash> columns;                 ///< Ascending.
  TimeRange times;

  /// What a tombstone would hide if it had no spans.
  static Erasure of(const Tombstone& tombstone, const TableCatalog& table, Version version = UINT64_MAX);
};

/// A table, as a daemon knows it at one moment.
struct KnownTable {
  CatalogSnapshot catalog;
  uint64_t life;    ///< The version of the last drop of its name. Each life has cells of its own.
  std::string key;  ///< What its cells have in `tbl`.
  std::vector<std::shared_ptr<const Erasure>> erasures;
};

/// Changes to the shared catalog. They speak of names, since each daemon has ids of its own. `Mirror` reads them.
namespace change {
std::string add_namespace(const std::string& space);
std::string drop_namespace(const std::string& space);
std::string drop_table(const KnownTable& table);
std::string set_settings(const TableName& table, uint64_t life, const TableSettings& settings);
std::string set_units(const TableName& table, uint64_t life, const Units& changes);
std::string set_attributes(const TableName& table, uint64_t life, std::string_view sensor,
                           std::span<const AttributeChange> changes);
std::string add_sensor_columns(const KnownTable& table, SensorId sensor, std::span<const ColumnId> columns);
/// It takes the version of its entry. With no sensors, it is for all.
std::string erase(const KnownTable& table, const Selection& cells);
/// Adds to `TableSettings::deleted_cells`.
std::string count_deleted(const KnownTable& table, uint64_t cells);
}  // namespace change

/// What the shared catalog's entries come to, when applied by ascending version. Not thread-safe.
class Mirror {
 public:
  /// Some retirements in one table that this daemon has yet to check.
  struct Unchecked {
    KnownTable table;
    Selection cells;
    size_t count;
  };

  /// While it loads, retirements from before `check_from` count as checked.
  Mirror(MemoryPool& pool, const Limits& limits, Version check_from)
      : catalog_(pool), admission_(catalog_, limits), most_columns_(limits.table_columns), check_from_(check_from) {}
  void end_loading() { check_from_.reset(); }

  /// False, with nothing done, if the entry comes too late: one with a higher version has been applied, and their order
  /// may matter. Throws Fault::Corrupt.
  [[nodiscard]] bool apply(Version version, std::string_view changes);
  /// Holds a batch to its tables' settings, and appends a change for each name that is new.
  std::vector<RefusedRow> admit(const Batch& batch, Admission::Moment moment, ByteWriter& changes);

  [[nodiscard]] const Catalog& catalog() const { return catalog_; }
  /// Throws Fault::NotFound.
  [[nodiscard]] KnownTable table(const TableName& name) const;
  [[nodiscard]] std::vector<KnownTable> tables() const;
  [[nodiscard]] uint64_t life_of(const TableName& name) const;
  [[nodiscard]] std::string key_of(const TableName& name) const;
  [[nodiscard]] const std::set<std::string>& dropped_keys() const { return dropped_keys_; }

  // For `NameCollector`. Those that are given a table do nothing if this is no longer the mirror that it came from.
  /// As `Catalog::watch`. Drops the retired ones from `sensors`.
  KnownTable watch(const TableName& name, std::vector<SensorId>& sensors);
  /// As `Catalog::settle`, but returns the changes to publish.
  std::string settle(const KnownTable& table, std::span<const Liveness> found);
  void find_first_doubt(const TableName& name);
  [[nodiscard]] std::optional<Unchecked> unchecked(size_t most) const;
  void mark_checked(const Unchecked& checked);
  [[nodiscard]] std::optional<Duration> forgetting_interval(const KnownTable& table) const;
  void forget(const std::shared_ptr<const TableCatalog>& table, const RetiredNames& names);

 private:
  void apply_one(Version version, ByteReader& in);
  void drop(const TableName& name, Version version);
  void erase(TableCatalog& table, Version version, ByteReader in);
  void retire(const std::shared_ptr<TableCatalog>& table, Version version, ByteReader in);
  void add_sensor_columns(TableCatalog& table, Version version, ByteReader in);
  /// Null unless `table` is this mirror's.
  [[nodiscard]] std::shared_ptr<TableCatalog> own(const std::shared_ptr<const TableCatalog>& table) const;

  Catalog catalog_;
  Admission admission_;
  size_t most_columns_;
  std::optional<Version> check_from_;                    ///< Only while loading.
  std::map<TableName, std::deque<Liveness>> unchecked_;  ///< The columns that each sensor lost.
  ByteWriter admitted_rows_;
  std::array<Version, 3> newest_by_effect_{};
  std::map<std::string, Version> namespace_drops_;
  std::map<TableName, Version> table_drops_;
  std::set<std::string> dropped_keys_;
  std::map<TableName, std::vector<std::shared_ptr<const Erasure>>> erasures_;
};

}  // namespace weft::clickhouse
