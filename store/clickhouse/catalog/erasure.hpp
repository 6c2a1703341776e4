#pragma once

#include "store/catalog/table_catalog.hpp"
#include "store/clickhouse/server/insert_batch.hpp"
#include "store/view/tombstone.hpp"

namespace weft::clickhouse {

/// Stands for the name of a sensor or column where that may be forgotten, and may come back.
enum class NameHash : uint64_t {};
inline NameHash hash_of(std::string_view name) { return NameHash{checksum(name)}; }

/// Some cells of a table. It does not own the names.
struct NamedRange {
  TimeRange times;
  std::vector<std::string_view> columns;
  std::optional<std::vector<std::string_view>> sensors;  ///< Without a list, all.

  /// With no sensors, it is for all.
  static NamedRange of(const Selection& cells, const TableCatalog& table);
  /// What a tombstone would hide if it had no spans.
  static NamedRange of(const Tombstone& tombstone, const TableCatalog& table);
  static NamedRange read(std::string_view bytes);
  void write(ByteWriter& out) const;
};

/// Hides the cells in a range that are older than itself.
struct Erasure {
  Version version = UINT64_MAX;
  std::optional<std::vector<NameHash>> sensors;  ///< Ascending. Without a list, all.
  std::vector<NameHash> columns;                 ///< Ascending.
  TimeRange times;

  static Erasure of(const NamedRange& range, Version version = UINT64_MAX);
  static Erasure of(const Tombstone& tombstone, const TableCatalog& table) {
    return of(NamedRange::of(tombstone, table));
  }
  static Erasure read(ByteReader& in);
  void write(ByteWriter& out) const;

  [[nodiscard]] bool hides(std::string_view sensor, std::string_view column, Time time, Version cell_version) const;
  /// Whether it hides all that `other` does.
  [[nodiscard]] bool covers(const Erasure& other) const;
};

/// A delete of a range, whose cells ClickHouse may still have.
struct RangeDelete {
  std::string key;  ///< What the cells have in `tbl`.
  Erasure erasure;
  std::string range;    ///< A `NamedRange`, for the purge. The catalog may forget those names before it.
  bool is_overwritten;  ///< Nulls hide its cells, so queries need not know of it.
};

using RangeDeletes = std::vector<std::shared_ptr<const RangeDelete>>;

}  // namespace weft::clickhouse
