#include <algorithm>

#include "query/pipeline/first_rows.hpp"
#include "query/pipeline/pipeline.hpp"
#include "query/pipeline/scan_cost.hpp"
#include "query/planning/aggregation.hpp"
#include "query/queries.hpp"
#include "query/result/skimmed_sheets.hpp"

namespace weft {
namespace {

void start_at(const Start& start, uint32_t group_count, Plan& plan) {
  plan.start = {0, start.time};
  if (plan.order == KeyOrder::ByTime) return;
  if (!start.group_has_gone) {
    plan.start->group = start.group;
  } else if (start.group == (plan.descending ? 0 : group_count)) {  // None follows it.
    plan.selection.times = TimeRange::none();
    plan.start.reset();
  } else {
    plan.start = plan.descending ? ResultKey{start.group - 1, kMaxTime} : ResultKey{start.group, kMinTime};
  }
}

/// The table's plan, fitted to the result's shape and page.
Plan plan_for_page(const Result& result) {
  const Query& query = result.query();
  Plan plan = result.tables().front().plan;
  plan.whole_times = query.shape == Shape::Wide;
  // Lines of one sensor and time load as one row again, but a cursor cannot point between them.
  const bool takes_parts = query.shape == Shape::Narrow || (query.for_writing_back && !query.limit);
  plan.may_split_rows =
      takes_parts && !plan.aggregation && plan.fill.kind == Fill::Kind::None && query.computed.empty();
  const uint64_t rows_per_line = query.shape == Shape::Wide ? std::max(result.group_count(), 1U) : 1;
  plan.rows_wanted = std::min(query.limit.value_or(UINT64_MAX), UINT64_MAX / rows_per_line) * rows_per_line;
  if (result.start()) start_at(*result.start(), result.group_count(), plan);
  return plan;
}

class ReadingSheets final : public Sheets {
 public:
  explicit ReadingSheets(const Result& result) : ReadingSheets(result, plan_for_page(result)) {}

  bool next(Sheet& sheet) override {
    if (unread_.empty() && !read_more()) return false;
    Chunk chunk = take_first_rows(unread_, most_rows_, query_.order, query_.descending);
    room_.force_resize(unread_.size_bytes());
    result_.computed().add_to(chunk);
    result_.lay_out(std::move(chunk), query_.order, sheet);
    if (query_.descending) sheet.reverse();
    if (skipping_) skip_to_start(sheet);
    return true;
  }

  [[nodiscard]] ScanCost cost() const override { return result_.tables().front().ranking_cost + pipeline_.cost(); }

  [[nodiscard]] std::unique_ptr<Sheets> skim() const override {
    const Plan& plan = result_.tables().front().plan;
    const bool has_every_cell = !query_.limit && !query_.start && plan.filters.empty() && !plan.predicate;
    const bool has_no_other = !plan.aggregation && plan.fill.kind == Fill::Kind::None && query_.computed.empty();
    return has_every_cell && has_no_other ? skim_selection(result_) : nullptr;
  }

 private:
  ReadingSheets(const Result& result, Plan plan)
      : result_(result),
        query_(result.query()),
        rows_wanted_(plan.rows_wanted),
        most_rows_(rows_with_room_for(result.computed().size(), result.resources().stage_bytes())),
        pipeline_(result.tables().front().view, std::move(plan), result.resources()),
        skipping_(result.start() && query_.shape != Shape::Wide),
        room_(*result.resources().memory) {}

  bool read_more() {
    std::optional<Chunk> chunk = pipeline_.next();
    if (!chunk) return false;
    unread_ = std::move(*chunk);
    if (query_.order == KeyOrder::ByTime) drop_rows_past_page(unread_);
    return true;
  }

  /// A chunk in time order can hold many pages. Those not asked for need not be laid out.
  void drop_rows_past_page(Chunk& chunk) const {
    if (rows_wanted_ >= chunk.size() / 2) return;
    // Each group may also have a row before the start, or in the wide row after the page.
    const size_t needed = rows_wanted_ + result_.group_count() + 1;
    if (needed < chunk.size() / 2) keep_first_rows(chunk, needed, KeyOrder::ByTime, query_.descending);
  }

  /// The pipeline begins at the start's time, but not partway through its sensors or a row's cells.
  void skip_to_start(Sheet& sheet) {
    const Start& start = *result_.start();
    const auto precedes = [&](const Sheet::Key& row) {
      auto order = start.order_of(row.group);
      if (std::is_eq(order) && start.column) order = row.column <=> *start.column;
      return row.time == start.time && (query_.descending ? std::is_gt(order) : std::is_lt(order));
    };
    size_t first = 0;
    while (first < sheet.size() && precedes(sheet.key(first))) ++first;
    skipping_ = first == sheet.size();
    sheet.keep(first, sheet.size());
  }

  const Result& result_;
  const Query& query_;
  uint64_t rows_wanted_;
  size_t most_rows_;  ///< In a sheet.
  Pipeline pipeline_;
  bool skipping_;
  Chunk unread_;  ///< Of the pipeline's last chunk.
  Reservation room_;
};

std::unique_ptr<Sheets> open_readings(const Result& result) { return std::make_unique<ReadingSheets>(result); }

/// Every bucket starts a whole number of widths, or of seconds, from the one that holds any time.
unsigned bucket_fraction_digits(const Buckets& buckets, TimeRange times) {
  const TimeRange bucket = buckets.of(times.first == kMinTime ? 0 : times.first);
  return std::max(fraction_digits_of(bucket.first), bucket == times ? 0 : fraction_digits_of(shifted(bucket.last, 1)));
}

}  // namespace

std::unique_ptr<Result> select_readings(Store& store, Query query, const Resources& resources) {
  if (query.spans_tables()) {
    fail(Fault::Invalid, "table=* is for /v1/latest and /v1/sensors; ask for readings from one table at a time");
  }
  // A wide row holds every sensor, so only time is left to order by.
  if (query.shape == Shape::Wide) query.order = KeyOrder::ByTime;
  std::vector<TablePlan> tables = plan_tables(store, query, resources);
  Heading heading{.columns = plan_aggregation(query, resources, tables.front())};
  if (const auto& aggregation = tables.front().plan.aggregation) {
    if (!query.every && query.selectors.times.first == kMinTime) heading.time = TimeField::Null;
    heading.fraction_digits = bucket_fraction_digits(aggregation->buckets, query.selectors.times);
  }
  return std::make_unique<Result>(std::move(query), resources, std::move(tables), std::move(heading), open_readings);
}

}  // namespace weft
