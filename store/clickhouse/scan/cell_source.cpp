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

std::optional<std::string> CellSource::passing(const Filter& filter) const {
  return passing_cells(table_.catalog.table->columns().name(selection_.columns[filter.column]), filter);
}

uint64_t CellSource::count_up_to(uint64_t most, std::string_view keys, std::string_view condition) const {
  return std::min(most, database_.select_number(fmt::format("count() FROM (SELECT 1 FROM {} WHERE {} AND {} LIMIT {})",
                                                            database_.table(via_), keys, condition, most),
                                                stop_));
}

void CellSource::narrow(std::span<const Filter> filters) {
  if (selection_.columns.size() == 1 && apply(filters)) return;
  for (const Filter& filter : filters) {
    if (auto cells = passing(filter)) narrowing_.push_back(std::move(*cells));
  }
}

bool CellSource::apply(std::span<const Filter> filters) {
  std::string conditions;
  for (const Filter& filter : filters) {
    const auto cells = passing(filter);
    if (!cells) return false;
    if (selection_.columns.size() == 1) {
      conditions += " AND " + *cells;
      continue;
    }
    if (count_up_to(kMostPassingCells, keys_, *cells) == kMostPassingCells) return false;
    conditions += fmt::format(" AND (sensor, time) IN (SELECT sensor, time FROM {} FINAL PREWHERE {} WHERE {} AND {})",
                              database_.table(via_), keys_, living_, *cells);
  }
  applied_ += conditions;
  return true;
}

void CellSource::keep_columns(size_t count) {
  if (count < selection_.columns.size())
    applied_ += " AND " + selected_columns(table_, std::span(selection_.columns).first(count));
}

std::string CellSource::and_in_likely_rows(std::string_view keys) const {
  std::string_view best;
  uint64_t fewest = kMostPassingCells;
  for (const std::string& cells : narrowing_) {
    if (const uint64_t count = count_up_to(fewest, keys, cells); count < fewest) {
      best = cells;
      fewest = count;
    }
  }
  if (best.empty()) return "";
  // An overwritten cell may let its row in, which the caller's own test then drops.
  return fmt::format(" AND (sensor, time) IN (SELECT sensor, time FROM {} WHERE {} AND {})", database_.table(via_),
                     keys, best);
}

TimeRange CellSource::extent() const {
  TimeRange times = TimeRange::none();
  Rows rows = database_.select(fmt::format("min(time), max(time) FROM {} WHERE {} AND {} HAVING count() > 0",
                                           database_.table(via_), keys_, living_),
                               stop_);
  while (rows.next()) {
    const TimeRange of_shard{rows.fixed<Time>(), rows.fixed<Time>()};
    times = times.empty() ? of_shard
                          : TimeRange{std::min(times.first, of_shard.first), std::max(times.last, of_shard.last)};
  }
  return times;
}

Rows CellSource::select(std::string_view columns, std::string_view rest, std::string_view part, Sorting sorting) const {
  const std::string keys = fmt::format("{} {}", keys_, part);
  // PREWHERE acts before FINAL has chosen among a cell's versions, so it may test only what they share.
  return database_.select(fmt::format("{} FROM {} FINAL PREWHERE {}{} WHERE {}{} {}", columns, database_.table(via_),
                                      keys, and_in_likely_rows(keys), living_, applied_, rest),
                          stop_, std::move(sorting));
}

std::string_view CellSource::sensor_name(size_t place) const {
  return table_.catalog.table->sensors().name(selection_.sensors[place]);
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

Sorting merging(KeyOrder order, bool descending, uint64_t limit) {
  const auto read_key = [order](Rows& rows, Sorting::Key& key) {
    key.text = rows.text();
    rows.text();
    (order == KeyOrder::ByTime ? key.before_text : key.after_text) = rows.fixed<Time>();
  };
  return {read_key, descending, limit};
}

}  // namespace weft::clickhouse
