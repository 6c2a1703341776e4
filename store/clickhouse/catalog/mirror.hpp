#pragma once

#include <array>

#include "store/catalog/admission.hpp"
#include "store/clickhouse/server/database.hpp"

namespace weft::clickhouse {

/// Hides the cells in a range that are older than itself.
struct Erasure {
  Version version = UINT64_MAX;
  std::optional<std::vector<SensorId>> sensors;  ///< Ascending. Without a list, all.
  std::vector<ColumnId> columns;                 ///< Ascending.
  TimeRange times;
};

/// A table, as a daemon knows it at one moment.
struct KnownTable {
  std::shared_ptr<const TableCatalog> catalog;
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
std::string set_attributes(const KnownTable& table, std::string_view sensor, std::span<const AttributeChange> changes);
/// It takes the version of its entry. One over all time also takes the columns from the sensors.
std::string erase(const KnownTable& table, const Erasure& erasure);
}  // namespace change

/// What the shared catalog's entries come to, when applied by ascending version. Not thread-safe.
class Mirror {
 public:
  Mirror(MemoryPool& pool, const Limits& limits) : catalog_(pool), admission_(catalog_, limits) {}

  /// False, with nothing done, if the entry comes too late: one with a higher version has been applied, and their order
  /// may matter. Throws Fault::Corrupt.
  [[nodiscard]] bool apply(Version version, std::string_view changes);
  /// Holds a batch to its tables' settings, and appends a change for each name that is new.
  std::vector<RefusedRow> admit(const Batch& batch, Admission::Moment moment, ByteWriter& changes);

  [[nodiscard]] const Catalog& catalog() const { return catalog_; }
  /// Throws Fault::NotFound.
  [[nodiscard]] KnownTable table(const TableName& name) const;
  [[nodiscard]] uint64_t life_of(const TableName& name) const;
  [[nodiscard]] std::string key_of(const TableName& name) const;
  [[nodiscard]] const std::set<std::string>& dropped_keys() const { return dropped_keys_; }

 private:
  void apply_one(Version version, ByteReader& in);
  void drop(const TableName& name, Version version);
  void erase(const TableCatalog& table, Version version, ByteReader in);
  SensorId sensor_named(const TableCatalog& table, std::string_view name);
  ColumnId column_named(const TableCatalog& table, std::string_view name);

  Catalog catalog_;
  Admission admission_;
  ByteWriter admitted_rows_;
  std::array<Version, 3> newest_by_effect_{};
  std::map<std::string, Version> namespace_drops_;
  std::map<TableName, Version> table_drops_;
  std::set<std::string> dropped_keys_;
  std::map<TableName, std::vector<std::shared_ptr<const Erasure>>> erasures_;
};

}  // namespace weft::clickhouse
