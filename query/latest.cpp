#include <algorithm>
#include <map>
#include <ranges>
#include <set>
#include <tuple>

#include "query/pipeline/first_rows.hpp"
#include "query/planning/column_order.hpp"
#include "query/queries.hpp"
#include "query/result/sensor_batches.hpp"
#include "store/summary_view.hpp"

namespace weft {
namespace {

constexpr auto kNewest = EdgeRequest::End::Newest;
constexpr size_t kCellBytes = 64;  // In a chunk, and then in a sheet.
constexpr uint64_t kMinBatchSensors = 128;
constexpr uint64_t kMaxBatchSensors = 8192;

/// Makes one row of each sensor's, timed by its newest. No sensor has two cells in a column.
void join_rows(Chunk& chunk) {
  Buffer<uint32_t> joined(chunk.size());
  size_t count = 0;
  for (size_t row = 0; row < chunk.size(); ++row) {
    if (count == 0 || chunk.sensors[count - 1] != chunk.sensors[row]) ++count;
    joined[row] = count - 1;
    chunk.sensors[count - 1] = chunk.sensors[row];
    chunk.times[count - 1] = chunk.times[row];
  }
  if (count == chunk.size()) return;
  chunk.sensors.resize(count);
  chunk.times.resize(count);
  for (Column& column : chunk.columns) {
    for (uint32_t& row : column.rows) row = joined[row];
  }
}

class LatestSheets final : public Sheets {
 public:
  explicit LatestSheets(const Result& result)
      : result_(result),
        query_(result.query()),
        joins_(query_.versions == 1 && query_.shape != Shape::Narrow && !query_.for_writing_back),
        by_time_(query_.order == KeyOrder::ByTime),
        in_batches_(!by_time_ && query_.shape != Shape::Wide),
        batches_(result, in_batches_),
        room_(*result.resources().memory) {
    if (!query_.spans_tables()) return;
    for (const std::string& name : result.heading().columns) positions_.emplace(name, positions_.size());
  }

  bool next(Sheet& sheet) override {
    if (!batches_.find_table()) return false;
    Chunk chunk = newest_cells();
    if (joins_) join_rows(chunk);
    if (joins_ && query_.shape == Shape::Wide && !chunk.empty()) {
      std::ranges::fill(chunk.times, std::ranges::max(chunk.times));
    }
    add_computed(chunk);
    result_.lay_out(std::move(chunk), query_.shape == Shape::Wide ? KeyOrder::ByTime : query_.order, sheet);
    if (!by_time_ && !joins_) sort_each_sensor(sheet);
    if (query_.descending) sheet.reverse();
    if (result_.start()) skip_to_start(sheet);
    return true;
  }

  [[nodiscard]] ScanCost cost() const override { return batches_.cost(); }

 private:
  /// Those of one batch, or else of all the tables.
  Chunk newest_cells() {
    room_.force_resize(0);
    std::vector<Chunk> tables;
    do {
      tables.push_back(newest_cells_of(take_sensors()));
    } while (!in_batches_ && batches_.find_table());
    return merge_chunks(std::move(tables));
  }

  /// Also reserves the memory for their cells.
  std::vector<uint32_t> take_sensors() {
    const size_t series_bytes = query_.versions * kCellBytes;
    const size_t computed = result_.computed().size();
    const size_t most = std::min(std::clamp(query_.limit.value_or(UINT64_MAX), kMinBatchSensors, kMaxBatchSensors) + 1,
                                 rows_with_room_for(computed * query_.versions, result_.resources().stage_bytes()));
    std::vector<uint32_t> sensors = in_batches_ ? batches_.take(most, series_bytes) : batches_.take_all();
    const size_t series =
        batches_.source().count_series(sensors) + computed * (query_.shape == Shape::Wide ? 1 : sensors.size());
    room_.resize(room_.bytes() + series * series_bytes,
                 by_time_ ? "use order=sensor, or select less" : "ask for fewer versions or columns");
    return sensors;
  }

  /// A scan finds only readings, so the values that summaries hold are looked up.
  Chunk scanned_cells_of(Source& source, const std::vector<uint32_t>& sensors) const {
    const TimeRange times = query_.selectors.times;
    const Time first_reading = first_reading_time(source.view()->settings());
    Chunk readings = source.search(sensors, times, kNewest, query_.versions);
    if (times.first >= first_reading || source.has_conditions()) return readings;
    std::vector<Chunk> both;
    Chunk& older = both.emplace_back(source.nearest(sensors, times, kNewest, query_.versions));
    Buffer<uint8_t> keep(older.size());
    std::ranges::transform(older.times, keep.begin(), [&](Time time) { return time < first_reading; });
    older.keep_rows(keep);
    both.push_back(std::move(readings));
    return merge_chunks(std::move(both));
  }

  /// With the result's numbers for groups and columns.
  Chunk newest_cells_of(const std::vector<uint32_t>& sensors) {
    Source& source = batches_.source();
    Chunk chunk = query_.via ? scanned_cells_of(source, sensors)
                             : source.nearest(sensors, query_.selectors.times, kNewest, query_.versions);
    if (!query_.spans_tables()) return chunk;
    const TablePlan& table = result_.tables()[batches_.table()];
    for (uint32_t& sensor : chunk.sensors) sensor += result_.first_group(batches_.table());
    for (Column& column : chunk.columns) column.position = positions_.at(table.column_name(column.position));
    std::ranges::sort(chunk.columns, {}, &Column::position);
    return chunk;
  }

  /// A sensor's newest values are one row to compute from, even where each is shown with its own time.
  void add_computed(Chunk& chunk) const {
    const ComputedColumns& computed = result_.computed();
    if (computed.size() == 0) return;
    if (joins_ || query_.versions > 1) return computed.add_to(chunk);
    std::vector<Chunk> both(2, chunk);
    join_rows(both[1]);
    computed.add_to(both[1]);
    std::erase_if(both[1].columns, [&](const Column& column) { return !computed.includes(column); });
    chunk = merge_chunks(std::move(both));
  }

  /// What orders one sensor's rows: by column if they are narrow, and then newest first.
  [[nodiscard]] std::pair<uint32_t, Time> place_in_sensor(uint32_t column, Time time) const {
    const bool has_one_row = query_.versions == 1 && (joins_ || query_.shape == Shape::Narrow);
    return {column, has_one_row ? 0 : ~time};
  }

  void sort_each_sensor(Sheet& sheet) const {
    for (size_t first = 0, end = 0; first < sheet.size(); first = end) {
      while (end < sheet.size() && sheet.key(end).group == sheet.key(first).group) ++end;
      sheet.sort(first, end, [&](const Sheet::Key& row) { return place_in_sensor(row.column, row.time); });
    }
  }

  [[nodiscard]] std::strong_ordering compare_with_start(const Sheet::Key& row) const {
    const Start& start = *result_.start();
    if (by_time_ && row.time != start.time) return row.time <=> start.time;
    if (const auto order = start.order_of(row.group); std::is_neq(order)) return order;
    return place_in_sensor(row.column, row.time) <=> place_in_sensor(start.column.value_or(0), start.time);
  }

  void skip_to_start(Sheet& sheet) const {
    const auto rows = std::views::iota(uint32_t{0}, static_cast<uint32_t>(sheet.size()));
    const auto first = std::ranges::partition_point(rows, [&](uint32_t row) {
      const auto order = compare_with_start(sheet.key(row));
      return query_.descending ? std::is_gt(order) : std::is_lt(order);
    });
    sheet.keep(first - rows.begin(), sheet.size());
  }

  const Result& result_;
  const Query& query_;
  bool joins_;  ///< Whether a sensor's cells make one row.
  bool by_time_;
  bool in_batches_;  ///< Of sensors. If not, a row's place depends on them all.
  SensorBatches batches_;
  std::map<std::string_view, uint32_t> positions_;  ///< Of the result's columns, if it has several tables'.
  Reservation room_;
};

std::unique_ptr<Sheets> open_latest(const Result& result) { return std::make_unique<LatestSheets>(result); }

/// Each once: in the order in which the query names them, or else by name.
std::vector<std::string> columns_of_all(const Query& query, const std::vector<TablePlan>& tables) {
  const auto by_name = [settings = TableSettings{}](std::string_view left, std::string_view right) {
    return column_precedes(settings, left, right);
  };
  std::set<std::string_view, decltype(by_name)> unnamed(by_name);
  for (const TablePlan& table : tables) {
    for (uint32_t column = 0; column < table.plan.shown_columns; ++column) unnamed.insert(table.column_name(column));
  }
  std::vector<std::string> names;
  for (const std::string& name : query.selectors.columns) {
    if (unnamed.erase(name) != 0) names.push_back(name);
  }
  names.insert(names.end(), unnamed.begin(), unnamed.end());
  return names;
}

}  // namespace

std::unique_ptr<Result> select_latest(Store& store, Query query, const Resources& resources) {
  if (query.spans_tables() && query.shape != Shape::Narrow) {
    fail(Fault::Invalid, "each table has its own columns, so table=* needs shape=narrow");
  }
  std::vector<TablePlan> tables = plan_tables(store, query, resources);
  Heading heading{.columns = query.spans_tables() ? columns_of_all(query, tables) : tables.front().column_names()};
  return std::make_unique<Result>(std::move(query), resources, std::move(tables), std::move(heading), open_latest);
}

}  // namespace weft
