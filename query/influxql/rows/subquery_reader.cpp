#include <algorithm>
#include <numeric>
#include <utility>

#include "query/influxql/rows/bound_select.hpp"
#include "query/output/row_order.hpp"
#include "query/pipeline/place_in.hpp"
#include "query/pipeline/stream_aggregator.hpp"

namespace weft::influxql {
namespace {

constexpr std::string_view kAdvice = "narrow the time range, or group by the subquery's tags outside it too";

/// Reads a group's series one after another, as subqueries make them.
class SubqueryReader final : public Reader {
 public:
  SubqueryReader(const Subqueries& subqueries, const Groups& groups, const FeedRequest& request,
                 const StepContext& context)
      : subqueries_(subqueries), groups_(groups), request_(request), context_(context) {
    std::iota(places_.begin(), places_.end(), 0);
    std::vector<ColumnId> columns = request.columns;
    for (const ColumnId column : request.beside) beside_.push_back(place_in(columns, column));
    plan_ = groups.sensors().plan(places_, std::move(columns), request.times);
  }

  std::optional<Chunk> next(size_t group) override {
    if (std::exchange(group_, group) != group) {
      members_ = groups_.members(group);
      reading_ = nullptr;
      unread_ = {};
      put_back_.reset();
    }
    const bool is_one_series = groups_.members(group).size() == 1;
    if (request_.aggregation) return aggregated(is_one_series);
    return is_one_series ? read() : merged();
  }

 private:
  /// The next rows that pass WHERE, all of one series.
  std::optional<Chunk> read() {
    if (put_back_) return std::exchange(put_back_, std::nullopt);
    for (; !members_.empty(); members_ = members_.subspan(1), reading_ = nullptr) {
      const Subqueries::Series series = subqueries_.series(groups_.sensors().ids()[members_[0]]);
      if (reading_ == nullptr) {
        if (!runs_[series.select])
          runs_[series.select] = subqueries_.selects()[series.select].rows(
              request_.times, request_.aggregation || request_.needs_all_readings);
        reading_ = runs_[series.select].get();
        reading_->start(series.group);
      }
      while (const Rows* rows = reading_->next()) {
        if (Chunk chunk = passing(series, *rows); !chunk.empty()) return chunk;
      }
    }
    return std::nullopt;
  }

  [[nodiscard]] Chunk passing(Subqueries::Series series, const Rows& rows) const {
    Chunk chunk{Buffer<uint32_t>(rows.size, members_[0]), {rows.times.begin(), rows.times.end()}, {}};
    Reservation text(*context_.resources.memory);  // Many columns may show the same.
    for (uint32_t position = 0; position < plan_.selection.columns.size(); ++position) {
      chunk.columns.push_back(subqueries_.cells(series, rows, plan_.selection.columns[position]));
      chunk.columns.back().position = position;
      text.resize(text.bytes() + chunk.columns.back().strings.size(), "select fewer columns of text");
    }
    if (!groups_.sensors().tests_rows()) return chunk;
    Buffer<uint8_t> keep = passing_rows(chunk, plan_.filters);
    if (plan_.predicate) plan_.predicate(chunk, keep);
    chunk.columns.resize(plan_.shown_columns);
    chunk.keep_rows(keep);
    return chunk;
  }

  /// The next rows of all the series by time. If they do not fit, it keeps the first, and reads again for the rest.
  std::optional<Chunk> merged() {
    if (unread_.empty()) return std::nullopt;
    if (unread_ != TimeRange{}) {
      members_ = groups_.members(group_);
      for (auto& run : runs_) run.reset();
    }
    Reservation memory(*context_.resources.memory);
    TimeRange window = unread_;
    Chunk all;
    for (size_t most_bytes = context_.resources.memory->capacity_bytes() / 8; std::optional<Chunk> chunk = read();) {
      keep_times(*chunk, window);
      append_rows(all, *chunk, 0, chunk->size());
      memory.resize(2 * used_bytes(all), kAdvice);
      if (used_bytes(all) <= most_bytes) continue;
      Buffer<Time> times = all.times;
      std::ranges::nth_element(times, times.begin() + std::ssize(times) / 2);
      (request_.descending ? window.first : window.last) = times[times.size() / 2];
      keep_times(all, window);
      *chunk = std::exchange(all, {});
      append_rows(all, *chunk, 0, chunk->size());
      most_bytes = std::max(most_bytes, used_bytes(all) / 2 * 3);  // Rows of one time cannot be parted.
    }
    unread_ = request_.descending ? TimeRange{.last = shifted(window.first, -1)} : TimeRange{shifted(window.last, 1)};
    if (request_.descending ? window.first == kMinTime : window.last == kMaxTime) unread_ = TimeRange::none();
    Buffer<uint32_t> order = rows_by_time(all.times);
    if (request_.descending) std::ranges::reverse(order);
    return reordered(std::move(all), order);
  }

  /// The next buckets. One series' come a batch at a time; those of several are whole only when all are read.
  std::optional<Chunk> aggregated(bool is_one_series) {
    Reservation memory(*context_.resources.memory);
    StreamAggregator aggregator(*request_.aggregation, context_.plan.interval ? TimeRange{} : request_.times,
                                is_one_series ? context_.batch_rows : SIZE_MAX);
    Chunk seen;  // The rows, if fields are shown beside their picks. Each then passes for a sensor.
    while (std::optional<Chunk> chunk = read()) {
      Chunk& rows = *chunk;
      if (!beside_.empty()) append_rows(seen, rows, 0, rows.size());
      const Buffer<uint32_t> sensors = rows.sensors;
      if (!beside_.empty()) std::iota(rows.sensors.begin(), rows.sensors.end(), seen.size() - rows.size());
      const size_t taken = aggregator.add(rows);
      memory.resize(aggregator.size_bytes() + seen.size_bytes(), kAdvice);
      if (taken == rows.size()) continue;
      rows.sensors = sensors;
      append_rows(put_back_.emplace(), rows, taken, rows.size());
      break;
    }
    if (memory.bytes() == 0) return std::nullopt;
    Chunk buckets = aggregator.finish(groups_.members(group_)[0], request_.descending);
    if (!request_.picks) return buckets;
    const auto add_row = [&](uint32_t seen_row, Time /*time*/, std::span<Column> fields, uint32_t row) {
      for (size_t field = 0; field < fields.size(); ++field) {
        const Column* cells = seen.find(beside_[field]);
        if (cells != nullptr) append_cells(fields[field], row, *cells, seen_row, seen_row + 1);
      }
    };
    return request_.picks->rows_of(buckets, groups_.sensors(), beside_.empty() ? places_ : seen.sensors, beside_.size(),
                                   add_row);
  }

  const Subqueries& subqueries_;
  const Groups& groups_;
  const FeedRequest& request_;
  StepContext context_;
  Buffer<uint32_t> places_ = Buffer<uint32_t>(groups_.sensors().ids().size());  ///< Of all the matching sensors.
  std::vector<uint32_t> beside_;                                                ///< The positions of the request's.
  Plan plan_;
  std::vector<std::unique_ptr<SelectRows>> runs_{subqueries_.selects().size()};

  size_t group_ = SIZE_MAX;
  std::span<const uint32_t> members_;  ///< Those not yet read to their ends.
  SelectRows* reading_ = nullptr;      ///< The first of them, once it is started.
  TimeRange unread_;
  std::optional<Chunk> put_back_;
};

}  // namespace

std::unique_ptr<Reader> subquery_reader(const Subqueries& subqueries, const Groups& groups, const FeedRequest& request,
                                        const StepContext& context) {
  return std::make_unique<SubqueryReader>(subqueries, groups, request, context);
}

}  // namespace weft::influxql
