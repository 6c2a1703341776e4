#include <algorithm>

#include "query/endpoints.hpp"
#include "query/pipeline/source.hpp"
#include "query/request/parameter_values.hpp"
#include "query/result/page.hpp"

namespace weft {
namespace {

constexpr size_t kCellBytes = 64;  // In a chunk, and then in a sheet.
constexpr size_t kMaxBatchSensors = 8192;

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
        shape_(result.heading.shape),
        versions_(versions),
        // Line protocol is for writing back, so each cell keeps its own time.
        joins_(versions == 1 && shape_ != Shape::Narrow && result.format != FormatName::Line),
        source_(result.view, result.plan, result.resources),
        left_(source_.groups()),
        room_(*result.resources.memory) {
    if (const auto& cursor = result.paging.start()) left_ = left_.subspan(result.groups_before(cursor->sensor));
    const size_t sensor_bytes = std::max<size_t>(result.plan.shown_columns, 1) * versions * kCellBytes;
    batch_ = std::clamp<size_t>(source_.stage_bytes() / sensor_bytes, 1, kMaxBatchSensors);
    if (result.paging.limit() < batch_) batch_ = std::max<size_t>(result.paging.limit() + 1, batch_ / 64);
    if (shape_ == Shape::Wide) batch_ = left_.size();
    room_.resize(shape_ == Shape::Wide ? result.heading.columns.size() * versions * kCellBytes
                                       : std::min(batch_, left_.size()) * sensor_bytes,
                 "ask for fewer versions or columns");
  }

  bool next(Sheet& sheet) override {
    if (left_.empty()) return false;
    const auto batch = left_.first(std::min(batch_, left_.size()));
    left_ = left_.subspan(batch.size());
    Chunk chunk =
        source_.nearest(source_.sensors_of(batch), result_.plan.selection.times, EdgeRequest::End::Newest, versions_);
    if (joins_) join_rows(chunk);
    if (joins_ && shape_ == Shape::Wide && !chunk.empty())
      std::ranges::fill(chunk.times, std::ranges::max(chunk.times));
    result_.lay_out(std::move(chunk), shape_ == Shape::Wide ? KeyOrder::ByTime : KeyOrder::BySensor, sheet);
    sort_newest_first(sheet);
    if (result_.paging.start()) skip_to_cursor(sheet);
    return true;
  }

  [[nodiscard]] ScanCost cost() const override { return source_.cost(); }

 private:
  /// What orders one sensor's rows.
  [[nodiscard]] std::pair<uint32_t, Time> place(uint32_t column, Time time) const {
    return {column, versions_ == 1 && (joins_ || shape_ == Shape::Narrow) ? 0 : ~time};
  }
  [[nodiscard]] std::pair<uint32_t, Time> place(const Sheet& sheet, const Sheet::Row& row) const {
    return place(shape_ == Shape::Narrow ? sheet.cells(row).front().column : 0, row.time);
  }

  void sort_newest_first(Sheet& sheet) const {
    if (joins_) return;
    for (auto first = sheet.rows().begin(), end = first; first != sheet.rows().end(); first = end) {
      end = std::find_if(first, sheet.rows().end(), [&](const Sheet::Row& row) { return row.sensor != first->sensor; });
      std::ranges::sort(first, end, {}, [&](const Sheet::Row& row) { return place(sheet, row); });
    }
  }

  void skip_to_cursor(Sheet& sheet) const {
    const Cursor& cursor = *result_.paging.start();
    const auto start = place(result_.cursor_column().value_or(0), cursor.time);
    const auto first = std::ranges::find_if(sheet.rows(), [&](const Sheet::Row& row) {
      return place(sheet, row) >= start ||
             (shape_ != Shape::Wide && result_.group_name(sheet.sensors()[row.sensor]) != cursor.sensor);
    });
    sheet.rows().erase(sheet.rows().begin(), first);
  }

  const Result& result_;
  Shape shape_;
  uint32_t versions_;
  bool joins_;
  Source source_;
  std::span<const uint32_t> left_;
  size_t batch_;
  Reservation room_;
};

}  // namespace

std::unique_ptr<Answer> answer_latest(Store& store, const QueryRequest& request) {
  const Parameters& parameters = request.parameters;
  parameters.allow_only(parameter_names(Endpoint::Latest));
  const std::optional<uint64_t> asked = parsed(parameters, "versions", parse_count);
  const auto versions = static_cast<uint32_t>(std::min<uint64_t>(asked.value_or(1), UINT32_MAX));
  const Shape shape = requested_shape(request, asked ? Shape::Narrow : Shape::Rows);
  Paging paging(request, fmt::format("latest {}", static_cast<int>(shape)));
  auto result = std::make_unique<Result>(store, request, std::move(paging), shape);
  result->settle_columns();
  return answer_with_rows(std::move(result),
                          [versions](const Result& each) { return std::make_unique<LatestSheets>(each, versions); });
}

}  // namespace weft
