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

  /// Leaves out the rows that fail the most telling of `filters`, if few pass it.
  void narrow(std::span<const Filter> filters);
  /// A range that holds the time of every cell. Some that were just overwritten may widen it.
  [[nodiscard]] TimeRange extent() const;
  /// Runs SELECT `columns` over the winning cells. `rest` follows the WHERE clause, and may add to it with AND.
  [[nodiscard]] Rows select(std::string_view columns, std::string_view rest) const;

  /// kNoPosition for a name that is not selected.
  [[nodiscard]] uint32_t sensor_place(std::string_view name);
  [[nodiscard]] uint32_t column_place(std::string_view name) const;

  [[nodiscard]] const IndexedSelection& selection() const { return selection_; }
  [[nodiscard]] KeyOrder via() const { return via_; }
  /// Whether a query of part of the time costs only that part.
  [[nodiscard]] bool seeks_by_time() const { return via_ == KeyOrder::ByTime && !is_narrowed_; }

 private:
  Database& database_;
  KnownTable table_;
  IndexedSelection selection_;
  KeyOrder via_;
  std::stop_token stop_;
  std::string keys_;
  std::string living_;
  bool is_narrowed_ = false;
  boost::unordered_flat_map<std::string_view, uint32_t, std::hash<std::string_view>> column_positions_;
  std::optional<std::string> last_sensor_;
  uint32_t last_place_ = 0;
};

/// For ORDER BY. `time` is the expression that stands for the time.
std::string sorting(KeyOrder order, bool descending, std::string_view time = "time");

}  // namespace weft::clickhouse
