#pragma once

#include "store/disk/bytes.hpp"
#include "store/model/time.hpp"
#include "store/model/value.hpp"

namespace weft::clickhouse {

/// Of two writes the higher wins: the clock in microseconds, then 12 bits that tell daemons apart.
using Version = uint64_t;

constexpr unsigned kDaemonBits = 12;
inline Version first_version_at(Time time) {
  return static_cast<Version>(std::max<Time>(time, 0) / kMicrosecond) << kDaemonBits;
}
inline Time time_of(Version version) { return static_cast<Time>(version >> kDaemonBits) * kMicrosecond; }

/// What is inserted together, as RowBinary.
struct InsertBatch {
  ByteWriter entries;  ///< For `catalog`.
  ByteWriter cells;    ///< For both stored tables.
  ByteWriter series;   ///< For `series`, beside the rows that `cells` give it. They are not logged.

  /// `table` is as `SharedCatalog` names it. A null value deletes the cell.
  void add_cell(std::string_view table, std::string_view sensor, std::string_view column, Time time, const Value& value,
                Version version);
  void add_entry(uint64_t origin, uint64_t number, Version version, std::string_view changes);
  void append(const InsertBatch& other);
  [[nodiscard]] size_t size_bytes() const { return entries.size() + cells.size() + series.size(); }
};

/// A row of `InsertBatch::cells`.
struct CellRow {
  std::string_view table;
  std::string_view sensor;
  std::string_view column;
  Time time;
  ValueType type;
  Version version;
  std::string_view bytes;  ///< The whole row.
};
CellRow take_cell(ByteReader& cells);

/// A row of `InsertBatch::entries`.
struct EntryRow {
  std::string_view bytes;
  uint64_t origin;
};
EntryRow take_entry(ByteReader& entries);

}  // namespace weft::clickhouse
