#include <algorithm>
#include <numeric>

#include "query/influxql/series/feed.hpp"
#include "query/output/row_order.hpp"
#include "query/pipeline/pipeline.hpp"

namespace weft::influxql {
namespace {

/// Up to so many of each sensor's first or last readings are looked up, not scanned for.
constexpr uint64_t kMaxEdgeVersions = 16;
constexpr size_t kMaxEdgeCells = 1U << 16U;
constexpr size_t kRunShrinkFactor = 8;  ///< When a run of groups proves too large for memory.

class StoredReader final : public Reader {
 public:
  StoredReader(const Measurement& measurement, const Groups& groups, const FeedRequest& request,
               const StepContext& context)
      : view_(measurement.view()),
        groups_(groups),
        request_(request),
        times_(request.times.intersection(context.plan.readable)),
        resources_(context.resources) {}

  std::optional<Chunk> next(size_t group) override {
    std::optional<Chunk> chunk;
    if (group >= end_group_) chunk = start_run(group);
    if (pipeline_) chunk = pipeline_->next();
    if (chunk) return request_.aggregation ? buckets_in_order(std::move(*chunk)) : readings_in_order(std::move(*chunk));
    pipeline_.reset();
    return std::nullopt;
  }

 private:
  [[nodiscard]] size_t run_size() const { return end_group_ - first_group_; }

  /// Opens `pipeline_`, or reads all of the run at once and returns that.
  std::optional<Chunk> start_run(size_t first_group) {
    pipeline_.reset();
    choose_run(first_group);
    // The store yields readings by sensor or by time, so those of several groups can only be sorted in memory.
    while (!request_.aggregation) {
      if (auto chunk = read_whole_run()) return chunk;
      if (run_size() == 1) break;
      groups_per_run_ = std::max<size_t>(1, run_size() / kRunShrinkFactor);
      choose_run(first_group);
    }
    pipeline_.emplace(view_, plan_run(), resources_);
    return std::nullopt;
  }

  void choose_run(size_t first_group) {
    first_group_ = first_group;
    end_group_ = std::min(first_group + groups_per_run_, groups_.size());
    sensors_.clear();
    for (size_t group = first_group_; group < end_group_; ++group) {
      std::ranges::copy(groups_.members(group), std::back_inserter(sensors_));
    }
    std::ranges::sort(sensors_);
  }

  /// A descending pipeline gives its last group first, so it gets the run's groups in reverse. This maps either way.
  [[nodiscard]] size_t flip_if_descending(size_t group) const {
    return request_.descending ? first_group_ + end_group_ - 1 - group : group;
  }

  [[nodiscard]] Plan plan_run() const {
    Plan plan = groups_.sensors().plan(sensors_, request_.columns, times_);
    plan.descending = request_.descending;
    plan.aggregation = request_.aggregation;
    plan.needs_all_readings = request_.needs_all_readings;
    if (!plan.aggregation) return plan;
    plan.order = KeyOrder::BySensor;
    for (const uint32_t sensor : sensors_) {
      plan.aggregation->groups.push_back(flip_if_descending(groups_.group_of(sensor)) - first_group_);
    }
    return plan;
  }

  std::optional<Chunk> read_whole_run() {
    if (request_.rows_per_group <= kMaxEdgeVersions && !groups_.sensors().tests_rows()) {
      if (sensors_.size() * request_.columns.size() * request_.rows_per_group > kMaxEdgeCells) return std::nullopt;
      const auto end = request_.descending ? EdgeRequest::End::Newest : EdgeRequest::End::Oldest;
      Selection readings = plan_run().selection;  // An edge would find the ends of summaries too.
      readings.times.first = std::max(readings.times.first, first_reading_time(view_->settings()));
      return view_->edge({std::move(readings), end, static_cast<uint32_t>(request_.rows_per_group), resources_.stop});
    }
    if (run_size() == 1) return std::nullopt;

    Plan plan = plan_run();
    plan.order = KeyOrder::BySensor;
    plan.descending = false;
    Pipeline pipeline(view_, std::move(plan), resources_);
    Reservation memory(*resources_.memory);
    std::vector<Chunk> chunks;
    while (std::optional<Chunk> chunk = pipeline.next()) {
      const size_t bytes = memory.bytes() + 2 * chunk->size_bytes();  // Merging copies them.
      if (bytes > resources_.stage_bytes() || !memory.try_resize(bytes)) return std::nullopt;
      chunks.push_back(std::move(*chunk));
    }
    return merge_chunks(std::move(chunks));
  }

  [[nodiscard]] Chunk readings_in_order(Chunk rows) const {
    Buffer<uint32_t> order = rows_in_order(rows, KeyOrder::ByTime);
    if (request_.descending) std::ranges::reverse(order);
    for (uint32_t& sensor : rows.sensors) sensor = sensors_[sensor];
    if (run_size() == 1) return reordered(std::move(rows), order);
    std::vector<uint32_t> starts(run_size() + 1);
    for (const uint32_t sensor : rows.sensors) ++starts[groups_.group_of(sensor) - first_group_ + 1];
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    Buffer<uint32_t> by_group(rows.size());
    for (const uint32_t row : order) by_group[starts[groups_.group_of(rows.sensors[row]) - first_group_]++] = row;
    return reordered(std::move(rows), by_group);
  }

  [[nodiscard]] Chunk buckets_in_order(Chunk rows) const {
    for (uint32_t& group : rows.sensors) group = groups_.members(flip_if_descending(first_group_ + group))[0];
    Buffer<uint32_t> order = rows_in_order(rows, KeyOrder::BySensor);
    if (request_.descending) std::ranges::reverse(order);
    rows = reordered(std::move(rows), order);
    if (!request_.picks) return rows;
    const auto add_row = [&](uint32_t sensor, Time time, std::span<Column> fields, uint32_t row) {
      const Chunk picked = read_row(groups_.sensors().ids()[sensors_[sensor]], time);
      for (const Column& cells : picked.columns) fields[cells.position].append(row, cells.value(0));
    };
    return request_.picks->rows_of(rows, groups_.sensors(), sensors_, request_.beside.size(), add_row);
  }

  [[nodiscard]] Chunk read_row(SensorId sensor, Time time) const {
    const auto newest_in = [&](TimeRange times) {
      return view_->edge({.selection = {{sensor}, request_.beside, times}, .stop = resources_.stop});
    };
    // The store has each sensor's newest row cached.
    if (request_.picks_newest) {
      Chunk newest = newest_in({.first = time});
      if (newest.empty() || newest.times.back() == time) return newest;
    }
    return newest_in({time, time});
  }

  std::shared_ptr<const TableView> view_;
  const Groups& groups_;
  const FeedRequest& request_;
  TimeRange times_;
  const Resources& resources_;

  // A run is consecutive groups that are read together.
  size_t groups_per_run_ = groups_.size();
  size_t first_group_ = 0;
  size_t end_group_ = 0;
  std::vector<uint32_t> sensors_;  ///< Places in the matching sensors, ascending.
  std::optional<Pipeline> pipeline_;
};

}  // namespace

std::unique_ptr<Reader> stored_reader(const Measurement& measurement, const Groups& groups, const FeedRequest& request,
                                      const StepContext& context) {
  return std::make_unique<StoredReader>(measurement, groups, request, context);
}

}  // namespace weft::influxql
