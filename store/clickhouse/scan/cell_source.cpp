#include "store/clickhouse/scan/cell_source.hpp"

#include "store/clickhouse/server/series_rows.hpp"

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
      series_(selected_series(table_, selection_)),
      keys_(series_ + and_within(selection_.times)),
      living_(living_cells(table_, selection_, hidden)) {
  for (const ColumnId column : selection_.columns)
    column_positions_.emplace(table_.catalog.table->columns().name(column), column_positions_.size());
}

std::optional<std::string> CellSource::passing(const Filter& filter) const {
  return passing_cells(column_name(filter.column), filter);
}

uint64_t CellSource::count_stored(std::string_view part, uint64_t most) const {
  return std::min(most, database_.select_number(fmt::format("count() FROM (SELECT 1 FROM {} WHERE {}{} LIMIT {})",
                                                            database_.table(via_), keys_, part, most),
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
    if (count_stored(" AND " + *cells, kMostPassingCells) == kMostPassingCells) return false;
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

std::string CellSource::and_in_likely_rows(std::string_view part) const {
  std::string_view best;
  uint64_t fewest = kMostPassingCells;
  for (const std::string& cells : narrowing_) {
    if (const uint64_t count = count_stored(fmt::format("{} AND {}", part, cells), fewest); count < fewest) {
      best = cells;
      fewest = count;
    }
  }
  if (best.empty()) return "";
  // An overwritten cell may let its row in, which the caller's own test then drops.
  return fmt::format(" AND (sensor, time) IN (SELECT sensor, time FROM {} WHERE {}{} AND {})", database_.table(via_),
                     keys_, part, best);
}

TimeRange CellSource::select_range(std::string_view query) const {
  TimeRange times = TimeRange::none();
  for (Rows rows = database_.select(fmt::format("{} HAVING count() > 0", query), stop_); rows.next();)
    times.extend({rows.fixed<Time>(), rows.fixed<Time>()});
  return times;
}

TimeRange CellSource::extent() const {
  return select_range(
      fmt::format("min(time), max(time) FROM {} WHERE {} AND {}", database_.table(via_), keys_, living_));
}

TimeRange CellSource::span(std::string_view part) const {
  return selection_.times.intersection(select_range(
      fmt::format("{}, {} FROM {} WHERE {}{}", bytes_sql::cell_time("maxMerge(oldest)", End::Oldest),
                  bytes_sql::cell_time("maxMerge(newest)", End::Newest), database_.series(), series_, part)));
}

Rows CellSource::select(std::string_view columns, std::string_view rest, std::string_view part, Sorting sorting) const {
  // PREWHERE acts before FINAL has chosen among a cell's versions, so it may test only what they share.
  return database_.select(fmt::format("{} FROM {} FINAL PREWHERE {}{}{} WHERE {}{} {}", columns, database_.table(via_),
                                      keys_, part, and_in_likely_rows(part), living_, applied_, rest),
                          stop_, std::move(sorting));
}

Rows CellSource::select_series(std::string_view columns) const {
  return database_.select(fmt::format("sensor, col, {} FROM {} FINAL WHERE {}", columns, database_.series(), series_),
                          stop_);
}

std::string CellSource::cell_columns() const {
  return fmt::format("{}, col, time, kind, num, bits, str", has_lone_sensor() ? "''" : "sensor");
}

std::string CellSource::sorting(KeyOrder order, bool descending, std::string_view time) const {
  const std::string_view way = descending ? " DESC" : "";
  if (has_lone_sensor()) return fmt::format("ORDER BY {}{}", time, way);
  return order == KeyOrder::BySensor ? fmt::format("ORDER BY sensor{0}, {1}{0}", way, time)
                                     : fmt::format("ORDER BY {1}{0}, sensor{0}", way, time);
}

std::string_view CellSource::column_name(size_t place) const {
  return table_.catalog.table->columns().name(selection_.columns[place]);
}

std::string_view CellSource::sensor_name(size_t place) const {
  return table_.catalog.table->sensors().name(selection_.sensors[place]);
}

uint32_t CellSource::sensor_place(std::string_view name) {
  if (has_lone_sensor()) return 0;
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

KeyOrder cheaper_table(const KnownTable& table, const Selection& selection, std::optional<KeyOrder> order) {
  constexpr size_t kFewSensors = 16;
  constexpr Duration kGranuleTime = kDay;  // At a reading every ten seconds.
  const size_t sensors = selection.sensors.size();
  if (sensors <= kFewSensors || sensors * kFewSensors <= table.catalog.state->sensor_count()) return KeyOrder::BySensor;
  if (order == KeyOrder::ByTime) return KeyOrder::ByTime;
  if (selection.times.first == kMinTime) return KeyOrder::BySensor;
  const double granules = selection.times.intersection({kMinTime, system_time()}).length() / kGranuleTime;
  if (order == KeyOrder::BySensor && granules > 1) return KeyOrder::BySensor;
  // `by_sensor` reads a granule too many for each series, and `by_time` the readings of every other column.
  const auto columns = static_cast<double>(selection.columns.size());
  const auto all_columns = static_cast<double>(table.catalog.table->columns().size());
  return (granules + 1) * columns < granules * all_columns ? KeyOrder::BySensor : KeyOrder::ByTime;
}

Sorting merging(KeyOrder order, bool descending) {
  const auto read_key = [order](Rows& rows, Sorting::Key& key) {
    key.text = rows.text();
    rows.text();
    (order == KeyOrder::ByTime ? key.before_text : key.after_text) = rows.fixed<Time>();
  };
  return {read_key, descending};
}

}  // namespace weft::clickhouse
