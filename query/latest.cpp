#include <algorithm>
#include <tuple>

#include "query/endpoints.hpp"
#include "query/pipeline/source.hpp"
#include "query/request/parameter_values.hpp"
#include "query/result/page.hpp"

namespace weft {
namespace {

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
  LatestSheets(const Result& result, uint32_t versions)
      : result_(result),
        plan_(result.plan),
        shape_(result.heading.shape),
        versions_(versions),
        // Line protocol is for writing back, so each cell keeps its own time.
        joins_(versions == 1 && shape_ != Shape::Narrow && result.format != FormatName::Line),
        by_time_(plan_.order == KeyOrder::ByTime),
        in_batches_(!by_time_ && shape_ != Shape::Wide),
        source_(result.view, plan_, result.resources),
        left_(source_.groups()),
        most_sensors_(std::clamp(result.paging.limit(), kMinBatchSensors, kMaxBatchSensors) + 1),
        room_(*result.resources.memory) {
    if (in_batches_ && result.paging.start()) skip_sensors_before(*result.paging.start());
  }

  bool next(Sheet& sheet) override {
    if (left_.empty()) return false;
    Chunk chunk = newest_cells(take_batch());
    if (joins_) join_rows(chunk);
    if (joins_ && shape_ == Shape::Wide && !chunk.empty()) {
      std::ranges::fill(chunk.times, std::ranges::max(chunk.times));
    }
    result_.lay_out(std::move(chunk), shape_ == Shape::Wide ? KeyOrder::ByTime : plan_.order, sheet);
    if (!by_time_ && !joins_) sort_each_sensor(sheet);
    if (plan_.descending) std::ranges::reverse(sheet.rows());
    if (result_.paging.start()) skip_to_cursor(sheet);
    return true;
  }

  [[nodiscard]] ScanCost cost() const override { return source_.cost(); }

 private:
  void skip_sensors_before(const Cursor& cursor) {
    const size_t before = result_.groups_before(cursor.sensor);
    left_ = plan_.descending ? left_.first(std::min(before + 1, left_.size())) : left_.subspan(before);
  }

  /// Also reserves the memory for their cells.
  std::vector<uint32_t> take_batch() {
    const size_t series_bytes = versions_ * kCellBytes;
    const auto batch = in_batches_ ? source_.first_batch(left_, most_sensors_, series_bytes) : left_;
    left_ = plan_.descending ? left_.first(left_.size() - batch.size()) : left_.subspan(batch.size());
    room_.resize(source_.count_series(batch) * series_bytes,
                 by_time_ ? "use order=sensor, or select less" : "ask for fewer versions or columns");
    return source_.sensors_of(batch);
  }

  Chunk newest_cells(const std::vector<uint32_t>& sensors) {
    constexpr auto kNewest = EdgeRequest::End::Newest;
    return plan_.via ? source_.search(sensors, plan_.selection.times, kNewest, versions_)
                     : source_.nearest(sensors, plan_.selection.times, kNewest, versions_);
  }

  /// What orders one sensor's rows: by column if they are narrow, and then newest first.
  [[nodiscard]] std::pair<uint32_t, Time> place_in_sensor(uint32_t column, Time time) const {
    const bool has_one_row = versions_ == 1 && (joins_ || shape_ == Shape::Narrow);
    return {column, has_one_row ? 0 : ~time};
  }
  /// What orders all rows.
  [[nodiscard]] auto place(Time time, std::string_view sensor, uint32_t column) const {
    return std::tuple(by_time_ ? time : 0, sensor, place_in_sensor(column, time));
  }
  [[nodiscard]] uint32_t column_of(const Sheet& sheet, const Sheet::Row& row) const {
    return shape_ == Shape::Narrow ? sheet.cells(row).front().column : 0;
  }

  void sort_each_sensor(Sheet& sheet) const {
    for (auto first = sheet.rows().begin(), end = first; first != sheet.rows().end(); first = end) {
      end = std::find_if(first, sheet.rows().end(), [&](const Sheet::Row& row) { return row.sensor != first->sensor; });
      std::ranges::sort(first, end, {},
                        [&](const Sheet::Row& row) { return place_in_sensor(column_of(sheet, row), row.time); });
    }
  }

  void skip_to_cursor(Sheet& sheet) const {
    const Cursor& cursor = *result_.paging.start();
    const auto start = place(cursor.time, cursor.sensor, result_.cursor_column().value_or(0));
    const auto first = std::ranges::partition_point(sheet.rows(), [&](const Sheet::Row& row) {
      const auto own = place(row.time, result_.sensor_name(sheet, row), column_of(sheet, row));
      return plan_.descending ? own > start : own < start;
    });
    sheet.rows().erase(sheet.rows().begin(), first);
  }

  const Result& result_;
  const Plan& plan_;
  Shape shape_;
  uint32_t versions_;
  bool joins_;
  bool by_time_;
  bool in_batches_;  ///< Of sensors. If not, a row's place depends on them all.
  Source source_;
  std::span<const uint32_t> left_;
  size_t most_sensors_;  ///< In a batch.
  Reservation room_;
};

}  // namespace

std::unique_ptr<Answer> answer_latest(Store& store, const QueryRequest& request) {
  const Parameters& parameters = request.parameters;
  parameters.allow_only(parameter_names(Endpoint::Latest));
  const std::optional<uint64_t> asked = parsed(parameters, "versions", parse_count);
  const auto versions = static_cast<uint32_t>(std::min<uint64_t>(asked.value_or(1), UINT32_MAX));
  const Shape shape = requested_shape(request, asked ? Shape::Narrow : Shape::Rows);
  const KeyOrder order = requested_order(parameters, KeyOrder::BySensor);
  const bool descending = parameters.flag("desc");
  Paging paging(request, fmt::format("latest {} {} {}", static_cast<int>(shape), name_of(order), descending));
  auto result = std::make_unique<Result>(store, request, std::move(paging), shape);
  result->plan.order = order;
  result->plan.descending = descending;
  result->settle_columns();
  return answer_with_page(std::move(result),
                          [versions](const Result& each) { return std::make_unique<LatestSheets>(each, versions); });
}

}  // namespace weft
