#include "store/clickhouse/scan/cell_source.hpp"

namespace weft::clickhouse {
namespace {

/// ClickHouse holds the keys of a filter's rows in memory.
constexpr uint64_t kMostPassingCells = 1'000'000;

}  // namespace

CellSource::CellSource(Database& database, KnownTable table, Selection selection, const Tombstones& hidden,
                       KeyOrder via, std::stop_token stop)
    : database_(database),
      table_(std::move(table)),
      selection_(std::move(selection)),
      via_(via),
      stop_(std::move(stop)),
      keys_(selected_keys(table_, selection_)),
      living_(living_cells(table_, selection_, hidden)) {
  for (const ColumnId column : selection_.columns)
    column_positions_.emplace(table_.catalog.table->columns().name(column), column_positions_.size());
}

void CellSource::narrow(std::span<const Filter> filters) {
  std::optional<std::string> best;
  uint64_t fewest = kMostPassingCells;
  for (const Filter& filter : filters) {
    const auto passing = passing_cells(table_.catalog.table->columns().name(selection_.columns[filter.column]), filter);
    if (!passing) continue;
    const uint64_t cells =
        database_.client().select_number(fmt::format("count() FROM (SELECT 1 FROM {} WHERE {} AND {} LIMIT {})",
                                                     database_.table(via_), keys_, *passing, fewest),
                                         stop_);
    if (cells >= fewest) continue;
    best = passing;
    fewest = cells;
  }
  if (!best) return;
  is_narrowed_ = true;
  // An overwritten cell may let its row in, which the caller's own test then drops.
  keys_ += fmt::format(" AND (sensor, time) IN (SELECT sensor, time FROM {} WHERE {} AND {})", database_.shard(via_),
                       keys_, *best);
}

TimeRange CellSource::extent() const {
  TimeRange times = TimeRange::none();
  Rows rows = database_.client().select(fmt::format("min(time), max(time) FROM {} WHERE {} AND {} HAVING count() > 0",
                                                    database_.table(via_), keys_, living_),
                                        stop_);
  while (rows.next()) times = {rows.fixed<Time>(), rows.fixed<Time>()};
  return times;
}

Rows CellSource::select(std::string_view columns, std::string_view rest) const {
  // PREWHERE acts before FINAL has chosen among a cell's versions, so it may test only what they share.
  return database_.client().select(
      fmt::format("{} FROM {} FINAL PREWHERE {} WHERE {} {}", columns, database_.table(via_), keys_, living_, rest),
      stop_);
}

uint32_t CellSource::sensor_place(std::string_view name) {
  if (last_sensor_ != name) {
    const auto sensor = table_.catalog.table->sensors().find(name);
    last_sensor_ = name;
    last_place_ = sensor ? selection_.sensor_positions.of(*sensor) : kNoPosition;
  }
  return last_place_;
}

uint32_t CellSource::column_place(std::string_view name) const {
  const auto found = column_positions_.find(name);
  return found == column_positions_.end() ? kNoPosition : found->second;
}

std::string sorting(KeyOrder order, bool descending, std::string_view time) {
  const std::string_view way = descending ? " DESC" : "";
  return order == KeyOrder::BySensor ? fmt::format("ORDER BY sensor{0}, {1}{0}", way, time)
                                     : fmt::format("ORDER BY {1}{0}, sensor{0}", way, time);
}

}  // namespace weft::clickhouse
