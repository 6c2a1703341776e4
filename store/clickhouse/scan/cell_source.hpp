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

  /// A range that holds the time of every cell. Some that were just overwritten may widen it. It reads them all.
  [[nodiscard]] TimeRange extent() const;
  /// The same for some of the sensors, from the table `series`. Deleted cells widen it.
  [[nodiscard]] TimeRange span(std::string_view part) const;
  /// How many cells are stored, living or not, up to `most`. It reads little more than those.
  [[nodiscard]] uint64_t count_stored(std::string_view part, uint64_t most) const;
  /// Runs SELECT `columns` over the winning cells. `rest` follows the WHERE clause, and may add to it with AND.
  /// Here and above, `part` has further conditions on the keys, which each start with AND.
  [[nodiscard]] Rows select(std::string_view columns, std::string_view rest, std::string_view part = "",
                            Sorting sorting = {}) const;
  /// Gives the sensor and the column of each series, and then `columns` of its row in `series`.
  [[nodiscard]] Rows select_series(std::string_view columns) const;

  /// SQL for a cell's sensor, column, time and value. The name of a lone sensor is left empty.
  [[nodiscard]] std::string cell_columns() const;
  /// The ORDER BY clause. `time` is the expression that stands for the time.
  [[nodiscard]] std::string sorting(KeyOrder order, bool descending, std::string_view time = "time") const;

  /// kNoPosition for a name that is not selected.
  [[nodiscard]] uint32_t sensor_place(std::string_view name);
  [[nodiscard]] uint32_t column_place(std::string_view name) const;

  [[nodiscard]] const IndexedSelection& selection() const { return selection_; }
  [[nodiscard]] KeyOrder via() const { return via_; }
  /// Of what is at a place in the selection.
  [[nodiscard]] std::string_view sensor_name(size_t place) const;
  [[nodiscard]] std::string_view column_name(size_t place) const;

 private:
  [[nodiscard]] bool has_lone_sensor() const { return selection_.sensors.size() == 1; }
  [[nodiscard]] std::optional<std::string> passing(const Filter& filter) const;
  /// `query` gives the first and the last time on each shard.
  [[nodiscard]] TimeRange select_range(std::string_view query) const;
  /// Nothing, or a condition on the keys that starts with AND.
  [[nodiscard]] std::string and_in_likely_rows(std::string_view part) const;

  Database& database_;
  KnownTable table_;
  IndexedSelection selection_;
  KeyOrder via_;
  std::stop_token stop_;
  std::string series_;
  std::string keys_;  ///< `series_` and the times.
  std::string living_;
  std::string applied_;                 ///< Conditions on the winning cells, each starting with AND.
  std::vector<std::string> narrowing_;  ///< For each filter, the cells that pass it.
  boost::unordered_flat_map<std::string_view, uint32_t, TextHash> column_positions_;
  std::optional<std::string> last_sensor_;
  uint32_t last_place_ = 0;
};

/// The stored table in which a selection costs less. `order` is the one that the reader needs, who may stop early.
KeyOrder cheaper_table(const KnownTable& table, const Selection& selection, std::optional<KeyOrder> order = {});
/// Keeps an order across shards, for rows that start with a sensor, a column and a time.
Sorting merging(KeyOrder order, bool descending);

}  // namespace weft::clickhouse
