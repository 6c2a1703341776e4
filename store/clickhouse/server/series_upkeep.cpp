#include "store/clickhouse/server/series_upkeep.hpp"

#include <fmt/ranges.h>
#include <spdlog/spdlog.h>

#include "store/clickhouse/server/series_rows.hpp"

namespace weft::clickhouse {
namespace {

constexpr size_t kInsertBytes = 8 * kMiB;
constexpr size_t kConditionsAtOnce = 64;

/// For each row that `query` gives, which starts with the names of a series, inserts the state that `read` makes of the
/// rest.
void insert_states(Database& database, std::string_view query, const std::stop_token& stop,
                   const std::function<SeriesState(Rows&)>& read) {
  InsertBatch states;
  for (Rows rows = database.select(query, stop); rows.next();) {
    const std::array names{std::string(rows.text()), std::string(rows.text()), std::string(rows.text())};
    add_series_row({names[0], names[1], names[2]}, read(rows), states.series);
    if (states.size_bytes() >= kInsertBytes) database.insert(std::exchange(states, {}));
  }
  database.insert(states);
}

/// Each of the conditions between `before` and `after`, joined by OR.
std::string any_of(std::span<const std::string> conditions, std::string_view before = "", std::string_view after = "") {
  return fmt::format("({}({}){})", before, fmt::join(conditions, fmt::format("){} OR {}(", after, before)), after);
}

/// The cell at an end takes a mark, and a finding is replaced by one that holds for no series.
void mark_cells(Database& database, End end, std::span<const std::string> conditions, const std::stop_token& stop) {
  const std::string query = fmt::format(
      "tbl, sensor, col, time, ver, number, toUInt8(is_outermost) FROM (SELECT tbl, sensor, col, {0} AS time, {1} AS "
      "ver, "
      "{2} AS kind, {3} AS number, cell = outermost AS is_outermost FROM (SELECT tbl, sensor, col, "
      "finalizeAggregation({4}) AS outermost, finalizeAggregation({4}_finding) AS finding, "
      "arrayJoin([outermost, {5}]) AS cell FROM {6} FINAL)) WHERE kind != 0 AND {7}",
      bytes_sql::cell_time("cell", end), bytes_sql::cell_version("cell"), bytes_sql::cell_kind("cell"),
      bytes_sql::finding_number("finding"), column_of(end), bytes_sql::finding_cell("finding"), database.series(),
      any_of(conditions));
  insert_states(database, query, stop, [end](Rows& rows) {
    const VersionedCell cell{rows.fixed<Time>(), rows.fixed<Version>(), true};
    const Finding finding{rows.fixed<uint64_t>() + 1};
    SeriesState state;
    state.at(end) =
        rows.fixed<uint8_t>() != 0 ? SeriesState::AtEnd{.cell = cell} : SeriesState::AtEnd{.finding = finding};
    return state;
  });
}

/// A condition that holds at both ends of a series, for a null of its last version, holds for all its cells.
void mark_whole_series(Database& database, std::span<const std::string> conditions, const std::stop_token& stop) {
  const std::string query = fmt::format(
      "tbl, sensor, col, any(number), any(arrived) FROM (SELECT tbl, sensor, col, {} AS number, "
      "finalizeAggregation(arrivals) AS arrived, finalizeAggregation(last_ver) AS ver, 0 AS kind, "
      "arrayJoin([{}, {}]) AS time FROM {} FINAL WHERE NOT {}) WHERE {} GROUP BY tbl, sensor, col HAVING {}",
      bytes_sql::finding_number("finalizeAggregation(newest_finding)"),
      bytes_sql::cell_time("finalizeAggregation(oldest)", End::Oldest),
      bytes_sql::cell_time("finalizeAggregation(newest)", End::Newest), database.series(), spent_series(),
      any_of(conditions), any_of(conditions, "countIf", " = 2"));
  insert_states(database, query, stop, [](Rows& rows) {
    const Finding nothing{rows.fixed<uint64_t>() + 1, rows.fixed<uint64_t>(), {.is_purged = true}};
    return SeriesState{.newest = {.finding = nothing}};
  });
}

}  // namespace

void fill_series(Database& database) {
  // A row with no names says that it is done.
  if (database.select_number(fmt::format("count() FROM {} WHERE tbl = ''", database.series())) > 0) return;
  const std::string cells = database.table(KeyOrder::BySensor);
  if (database.select_number(fmt::format("toUInt64(1) FROM {} LIMIT 1", cells)) > 0)
    spdlog::info("reading ClickHouse's cells once, to note the oldest and newest of each sensor and column");
  const std::string query = fmt::format("tbl, sensor, col, max(ver), {}, {} FROM {} FINAL GROUP BY tbl, sensor, col",
                                        outermost_cell(End::Newest, true), outermost_cell(End::Oldest, true), cells);
  std::string newest_text;
  insert_states(database, query, {}, [&, arrival = new_arrival()](Rows& rows) {
    SeriesState state{rows.fixed<Version>(), arrival, {read_versioned_cell(rows)}};
    newest_text = state.newest.cell->value.text;
    state.newest.cell->value.text = newest_text;
    state.oldest.cell = read_versioned_cell(rows);
    return state;
  });
  InsertBatch done;
  add_series_row({}, {}, done.series);
  database.insert(done);
}

void mark_purged(Database& database, std::span<const std::string> conditions, const std::stop_token& stop) {
  while (!conditions.empty()) {
    const auto some = conditions.first(std::min(conditions.size(), kConditionsAtOnce));
    conditions = conditions.subspan(some.size());
    for (const End end : {End::Newest, End::Oldest}) mark_cells(database, end, some, stop);
    mark_whole_series(database, some, stop);
  }
}

std::string spent_series() {
  return bytes_sql::finds_all_purged("finalizeAggregation(newest_finding)", "finalizeAggregation(arrivals)");
}

}  // namespace weft::clickhouse
