#include "store/clickhouse/scan/table_sizes.hpp"

namespace weft::clickhouse {
namespace {

using std::chrono::steady_clock;

constexpr std::chrono::milliseconds kQuickCount{500};
constexpr int kSlowCountReuse = 100;

}  // namespace

void TableSizes::count_cells() {
  const auto start = steady_clock::now();
  cells_by_key_.clear();
  Rows rows = database_.select(
      fmt::format("tbl, count() FROM {} WHERE kind != 0 GROUP BY tbl", database_.table(KeyOrder::BySensor)));
  while (rows.next()) {
    uint64_t& cells = cells_by_key_[std::string(rows.text())];
    cells += rows.fixed<uint64_t>();
  }
  by_sensor_cell_bytes_ = database_.cell_bytes(KeyOrder::BySensor);
  by_time_cell_bytes_ = database_.cell_bytes(KeyOrder::ByTime);
  if (const auto took = steady_clock::now() - start; took > kQuickCount) good_until_ = start + took * kSlowCountReuse;
}

std::vector<TableSummary> TableSizes::of(std::span<const KnownTable> tables) {
  const std::lock_guard guard(mutex_);
  if (steady_clock::now() >= good_until_) count_cells();
  std::vector<TableSummary> summaries;
  summaries.reserve(tables.size());
  for (const KnownTable& table : tables) {
    const uint64_t cells = cells_by_key_[table.key];
    const auto bytes = [&](double cell_bytes) { return static_cast<uint64_t>(cell_bytes * cells); };
    summaries.push_back(
        {table.catalog.table->name(), 0, cells, bytes(by_sensor_cell_bytes_), bytes(by_time_cell_bytes_)});
  }
  return summaries;
}

}  // namespace weft::clickhouse
