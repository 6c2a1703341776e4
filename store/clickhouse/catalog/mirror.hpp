#pragma once

#include <array>
#include <deque>

#include "store/catalog/admission.hpp"
#include "store/clickhouse/catalog/change.hpp"
#include "store/clickhouse/server/database.hpp"

namespace weft::clickhouse {

/// A table, as a daemon knows it at one moment.
struct KnownTable {
  CatalogSnapshot catalog;
  uint64_t life;    ///< The version of the last drop of its name. Each life has cells of its own.
  std::string key;  ///< What its cells have in `tbl`.
  std::vector<std::shared_ptr<const Erasure>> erasures;  ///< Those that queries have to apply.

  [[nodiscard]] const TableName& name() const { return catalog.table->name(); }
};

/// What the shared catalog's entries come to, when applied by ascending version. Not thread-safe.
///
/// A snapshot can stand for the entries before a version, its cut. One of those that it lacks is *late*: it has come
/// from an old log since. A late entry undoes nothing that may be newer.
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
  /// From now on, entries before `cut` are late.
  void set_cut(Version cut) { cut_ = cut; }
  [[nodiscard]] Version cut() const { return cut_; }
  /// Hands over a snapshot of all that has been applied, in parts.
  void write_snapshot(Version cut, const std::function<void(std::string_view)>& write_part) const;
  /// Takes a snapshot's next part, after `set_cut` and before any entry.
  void restore(std::string_view part);
  /// Holds a batch to its tables' settings, and appends a change for each name that is new.
  std::vector<RefusedRow> admit(const Batch& batch, Admission::Moment moment, ByteWriter& changes);

  [[nodiscard]] const Catalog& catalog() const { return catalog_; }
  /// Throws Fault::NotFound.
  [[nodiscard]] KnownTable table(const TableName& name) const;
  [[nodiscard]] std::vector<KnownTable> tables() const;
  [[nodiscard]] uint64_t life_of(const TableName& name) const;
  [[nodiscard]] std::string key_of(const TableName& name) const;
  [[nodiscard]] std::vector<std::string> dropped_keys() const;
  [[nodiscard]] RangeDeletes deletes(const TableName& name) const;
  [[nodiscard]] Version newest_version() const { return std::max(cut_, std::ranges::max(newest_by_effect_)); }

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
  /// What a table has besides its `TableCatalog`.
  struct History {
    Version settings_version = 0;
    RangeDeletes erased;
    std::map<Version, std::shared_ptr<const RangeDelete>> overwritten;
  };

  void apply_one(Version version, ByteReader& in);
  void drop_namespace(const std::string& space, Version version);
  void drop(const TableName& name, Version version);
  void set_settings(TableCatalog& table, TableSettings settings, Version version);
  void set_units(TableCatalog& table, Version version, ByteReader in);
  void set_attributes(TableCatalog& table, Version version, ByteReader in);
  void erase(TableCatalog& table, Version version, std::string_view bytes);
  void note_overwritten(const TableName& name, ByteReader in);
  void note_purged(const TableName& name, Version version);
  void retire(const std::shared_ptr<TableCatalog>& table, Version version, ByteReader in);
  void add_sensor_columns(TableCatalog& table, Version version, ByteReader in);
  SensorId find_or_add_sensor(TableCatalog& table, std::string_view name);
  [[nodiscard]] bool is_late(Version version) const { return version < cut_; }
  /// Null unless `table` is this mirror's.
  [[nodiscard]] std::shared_ptr<TableCatalog> own(const std::shared_ptr<const TableCatalog>& table) const;

  Catalog catalog_;
  Admission admission_;
  size_t most_columns_;
  std::optional<Version> check_from_;                    ///< Only while loading.
  std::map<TableName, std::deque<Liveness>> unchecked_;  ///< The columns that each sensor lost.
  ByteWriter admitted_rows_;
  std::array<Version, 3> newest_by_effect_{};
  Version cut_ = 0;
  std::map<std::string, Version> namespace_drops_;
  std::map<TableName, Version> table_drops_;
  std::set<std::pair<TableName, uint64_t>> dropped_lives_;
  std::map<TableName, History> histories_;
};

}  // namespace weft::clickhouse
