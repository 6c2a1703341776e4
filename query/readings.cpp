#include <algorithm>

#include "query/endpoints.hpp"
#include "query/pipeline/pipeline.hpp"
#include "query/result/bucket_parameters.hpp"
#include "query/result/page.hpp"

namespace weft {
namespace {

class ReadingSheets final : public Sheets {
 public:
  explicit ReadingSheets(const Result& result)
      : result_(result), pipeline_(result.view, result.plan, result.resources), skipping_(result.paging.start()) {}

  bool next(Sheet& sheet) override {
    std::optional<Chunk> chunk = pipeline_.next();
    if (!chunk) return false;
    if (result_.plan.order == KeyOrder::ByTime) drop_rows_past_page(*chunk);
    result_.lay_out(std::move(*chunk), result_.plan.order, sheet);
    if (result_.plan.descending) std::ranges::reverse(sheet.rows());
    if (skipping_ && result_.heading.shape != Shape::Wide) skip_to_cursor(sheet);
    return true;
  }

  [[nodiscard]] ScanCost cost() const override { return pipeline_.cost(); }

 private:
  /// A chunk in time order can hold many pages. Those not asked for need not be laid out.
  void drop_rows_past_page(Chunk& chunk) const {
    const Plan& plan = result_.plan;
    if (plan.rows_wanted >= chunk.size() / 2) return;
    // Each group may also have a row before the cursor, or in the wide row after the page.
    const size_t needed = plan.rows_wanted + result_.group_count();
    if (needed >= chunk.size() / 2) return;
    Buffer<Time> times = chunk.times;
    const auto last = plan.descending ? times.end() - needed - 1 : times.begin() + needed;
    std::ranges::nth_element(times, last);
    const TimeRange kept = plan.descending ? TimeRange{.first = *last} : TimeRange{.last = *last};
    Buffer<uint8_t> keep(chunk.size());
    std::ranges::transform(chunk.times, keep.begin(), [&](Time time) { return kept.contains(time); });
    chunk.keep_rows(keep);
  }

  /// The pipeline starts at the cursor's time, but not partway through its sensors or a row's cells.
  void skip_to_cursor(Sheet& sheet) {
    const Cursor& cursor = *result_.paging.start();
    const std::optional<uint32_t> column = result_.cursor_column();
    const auto first = std::ranges::find_if(sheet.rows(), [&](const Sheet::Row& row) {
      auto order = result_.sensor_name(sheet, row) <=> cursor.sensor;
      if (std::is_eq(order) && column) order = sheet.cells(row).front().column <=> *column;
      return row.time != cursor.time || (result_.plan.descending ? std::is_lteq(order) : std::is_gteq(order));
    });
    skipping_ = first == sheet.rows().end();
    sheet.rows().erase(sheet.rows().begin(), first);
  }

  const Result& result_;
  Pipeline pipeline_;
  bool skipping_;
};

std::unique_ptr<Sheets> open_readings(const Result& result) { return std::make_unique<ReadingSheets>(result); }

void start_at_cursor(Result& result, const Cursor& cursor) {
  Plan& plan = result.plan;
  plan.start = {0, cursor.time};
  if (plan.order == KeyOrder::ByTime) return;
  const uint32_t group = result.groups_before(cursor.sensor);
  if (group < result.group_count() && result.group_name(group) == cursor.sensor) {
    plan.start->group = group;
  } else if (group == (plan.descending ? 0 : result.group_count())) {  // Its sensor has gone, and none follows.
    plan.selection.times = TimeRange::none();
    plan.start.reset();
  } else {
    plan.start = plan.descending ? RowKey{group - 1, kMaxTime} : RowKey{group, kMinTime};
  }
}

}  // namespace

std::unique_ptr<Answer> answer_readings(Store& store, const QueryRequest& request) {
  const Parameters& parameters = request.parameters;
  parameters.allow_only(parameter_names(Endpoint::Readings));
  const Shape shape = requested_shape(request);
  // A wide row holds every sensor, so only time is left to order by.
  const bool by_sensor = requested_order(parameters, KeyOrder::ByTime) == KeyOrder::BySensor && shape != Shape::Wide;
  const bool descending = parameters.flag("desc");
  Paging paging(request, fmt::format("readings {} {} {}", static_cast<int>(shape), by_sensor, descending));

  auto result = std::make_unique<Result>(store, request, std::move(paging), shape);
  Plan& plan = result->plan;
  plan.order = by_sensor ? KeyOrder::BySensor : KeyOrder::ByTime;
  plan.descending = descending;
  apply_bucket_parameters(parameters, *result);
  result->settle_columns();
  plan.whole_times = shape == Shape::Wide;
  // Lines of one sensor and time load as one row again, but a cursor cannot point between them.
  const bool takes_parts = shape == Shape::Narrow || (result->format == FormatName::Line && !parameters.one("limit"));
  plan.may_split_rows = takes_parts && !plan.aggregation && plan.fill.kind == Fill::Kind::None;
  const uint64_t rows_per_line = shape == Shape::Wide ? std::max<size_t>(result->group_count(), 1) : 1;
  plan.rows_wanted = std::min(result->paging.limit(), plan.rows_wanted / rows_per_line) * rows_per_line;
  if (const auto& cursor = result->paging.start()) start_at_cursor(*result, *cursor);

  return answer_with_page(std::move(result), open_readings);
}

}  // namespace weft
