#pragma once

#include "store/clickhouse/catalog/mirror.hpp"
#include "store/store.hpp"

namespace weft::clickhouse {

/// Counts each table's cells, and estimates their bytes. Counting reads all of a stored table, so a count that was slow
/// is used again, for a multiple of the time that it took. Thread-safe.
class TableSizes {
 public:
  explicit TableSizes(Database& database) : database_(database) {}

  [[nodiscard]] std::vector<TableSummary> of(std::span<const KnownTable> tables);

 private:
  void count_cells();

  Database& database_;
  std::mutex mutex_;
  std::map<std::string, uint64_t> cells_by_key_;
  double by_sensor_cell_bytes_ = 0;
  double by_time_cell_bytes_ = 0;
  std::chrono::steady_clock::time_point good_until_;
};

}  // namespace weft::clickhouse
