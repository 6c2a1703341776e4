#pragma once

#include "store/clickhouse/scan/conditions.hpp"
#include "store/clickhouse/scan/gathered_cells.hpp"

namespace weft::clickhouse {

/// One selection of one stored table: asks about it in SQL, and finds the places of the names in the answers.
class CellSource {
 public:
  /// The selection is not empty.
  CellSource(Database& database, KnownTable table, Selection selection, const Tombstones& hidden, KeyOrder via,
             std::stop_token stop);

  /// From now on leaves out the rows that fail the most telling of `filters`, wherever few pass it.
  void narrow(std::span<const Filter> filters);
  /// From now on leaves out exactly the rows that fail any of `filters`. If it cannot, it does nothing and is false.
  [[nodiscard]] bool apply(std::span<const Filter> filters);
  /// From now on leaves out all but the first `count` columns.
  void keep_columns(size_t count);
  /// A range that holds the time of every cell. Some that were just overwritten may widen it.
  [[nodiscard]] TimeRange extent() const;
  /// Runs SELECT `columns` over the winning cells. `rest` follows the WHERE clause, and may add to it with AND.
  /// `part` has further conditions on the keys, which each start with AND.
  [[nodiscard]] Rows select(std::string_view columns, std::string_view rest, std::string_view part = "",
                            Sorting sorting = {}) const;

  /// kNoPosition for a name that is not selected.
  [[nodiscard]] uint32_t sensor_place(std::string_view name);
  [[nodiscard]] uint32_t column_place(std::string_view name) const;

  [[nodiscard]] const IndexedSelection& selection() const { return selection_; }
  [[nodiscard]] KeyOrder via() const { return via_; }
  /// Of the sensor at a place in the selection.
  [[nodiscard]] std::string_view sensor_name(size_t place) const;

 private:
  [[nodiscard]] std::optional<std::string> passing(const Filter& filter) const;
  /// Overwritten cells count too.
  [[nodiscard]] uint64_t count_up_to(uint64_t most, std::string_view keys, std::string_view condition) const;
  /// Nothing, or a condition on `keys` that starts with AND.
  [[nodiscard]] std::string and_in_likely_rows(std::string_view keys) const;

  Database& database_;
  KnownTable table_;
  IndexedSelection selection_;
  KeyOrder via_;
  std::stop_token stop_;
  std::string keys_;
  std::string living_;
  std::string applied_;                 ///< Conditions on the winning cells, each starting with AND.
  std::vector<std::string> narrowing_;  ///< For each filter, the cells that pass it.
  boost::unordered_flat_map<std::string_view, uint32_t, std::hash<std::string_view>> column_positions_;
  std::optional<std::string> last_sensor_;
  uint32_t last_place_ = 0;
};

/// For ORDER BY. `time` is the expression that stands for the time.
std::string sorting(KeyOrder order, bool descending, std::string_view time = "time");
/// Keeps that order across shards, for rows that start with a sensor, a column and a time.
Sorting merging(KeyOrder order, bool descending, uint64_t limit = UINT64_MAX);

}  // namespace weft::clickhouse
