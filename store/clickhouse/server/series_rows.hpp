#pragma once

#include <optional>

#include "store/clickhouse/server/insert_batch.hpp"
#include "store/clickhouse/server/rows.hpp"
#include "store/table_view.hpp"

// The table `series` has a row for each sensor and column, with its oldest and its newest cell. Each insert adds rows,
// and ClickHouse merges them by max and sum, so neither their order nor a repeat matters.

namespace weft::clickhouse {

using End = EdgeRequest::End;

constexpr std::string_view kSeriesTypes =
    "tbl String, sensor String, col String, last_ver AggregateFunction(max, UInt64), "
    "arrivals AggregateFunction(sum, UInt64), "
    "newest AggregateFunction(max, String), newest_finding AggregateFunction(max, String), "
    "oldest AggregateFunction(max, String), oldest_finding AggregateFunction(max, String)";

/// It is kept as bytes that sort by its first three members, with the time running towards the end that it is at.
struct VersionedCell {
  Time time = kMinTime;
  Version version = 0;
  bool is_purged = false;  ///< Then its value is null, so it stays dead when what hid it is forgotten.
  Value value;
};

/// What a search of the stored cells found, from an end whose own cell is deleted.
struct Finding {
  uint64_t number = 0;    ///< The highest wins.
  uint64_t arrivals = 0;  ///< It holds only while the series has these.
  /// The first that lived. If it is null, none lived as far as its time; if it is also purged, no cell is kept at all.
  VersionedCell cell;
};

/// A row of `series`, less its names. The defaults change nothing when they are merged in.
struct SeriesState {
  struct AtEnd {
    std::optional<VersionedCell> cell;  ///< The outermost ever written, whether it lives or not.
    std::optional<Finding> finding;
  };

  Version last_version = 0;
  uint64_t arrivals = 0;  ///< The sum of a random number for each insert, so it changes with every one.
  AtEnd newest;
  AtEnd oldest;

  AtEnd& at(End end) { return end == End::Newest ? newest : oldest; }
  [[nodiscard]] const AtEnd& at(End end) const { return end == End::Newest ? newest : oldest; }
};

struct SeriesName {
  std::string_view table;
  std::string_view sensor;
  std::string_view column;
};

void add_series_row(const SeriesName& name, const SeriesState& state, ByteWriter& rows);
/// Adds a row for each series among some `InsertBatch::cells`.
void add_series_rows(std::string_view cells, ByteWriter& rows);
/// A row of `InsertBatch::series`.
struct SeriesRow {
  std::string_view bytes;
  std::string_view sensor;
};
SeriesRow take_series_row(ByteReader& rows);
/// For `SeriesState::arrivals`.
uint64_t new_arrival();

/// SQL for the cell at an end of a merged row. Without `needs_text`, here and below, a string comes back empty.
std::string end_columns(End end, bool needs_text);
/// Reads that. The text lasts until the next read. Throws Fault::Corrupt.
std::optional<VersionedCell> read_end(Rows& rows, End end);
/// SQL for all that a merged row says of one end, and the time at the other.
std::string state_columns(End end, bool needs_text);
/// Reads that. The state's strings are kept in `text`. Throws Fault::Corrupt.
SeriesState read_state(Rows& rows, End end, std::string& text);

/// SQL for the outermost of a group of stored cells: its time, version and value.
std::string outermost_cell(End end, bool needs_text);
/// Reads those three. The text lasts until the next read.
inline VersionedCell read_versioned_cell(Rows& rows) {
  return {rows.fixed<Time>(), rows.fixed<Version>(), false, read_value(rows)};
}

/// The column with the cell at an end.
constexpr std::string_view column_of(End end) { return end == End::Newest ? "newest" : "oldest"; }

/// SQL for parts of a cell or a finding, given SQL for its bytes.
namespace bytes_sql {
std::string cell_time(std::string_view cell, End end);
std::string cell_version(std::string_view cell);
std::string cell_kind(std::string_view cell);
std::string finding_number(std::string_view finding);
std::string finding_cell(std::string_view finding);
/// Whether it says that a series with these arrivals keeps no cell.
std::string finds_all_purged(std::string_view finding, std::string_view arrivals);
}  // namespace bytes_sql

}  // namespace weft::clickhouse
