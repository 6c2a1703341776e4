#pragma once

#include <memory>

#include "query/influxql/planning/select_plan.hpp"
#include "query/pipeline/chunk_rows.hpp"

namespace weft::influxql {

/// Some values of one series, in the answer's order of time. Each row has a cell, which may be of type Null.
struct Points {
  Buffer<Time> times;
  Column values;

  [[nodiscard]] size_t size() const { return times.size(); }
  void add(Time time, const Value& value) {
    values.append(size(), value);
    times.push_back(time);
  }
  void resize(size_t count) {
    times.resize(count);
    values.resize(count);
    if (count == 0) values.strings.clear();
  }
};

/// One step in the making of a series. One object serves each group in turn.
class PointStream {
 public:
  virtual ~PointStream() = default;
  virtual void start(size_t group) = 0;
  /// Replaces `points` with the next ones, never none. False at the end of the group, however often it is asked.
  virtual bool next(Points& points) = 0;
};

/// What the steps work with. Its references outlive them.
struct StepContext {
  const SelectPlan& plan;
  const Resources& resources;
  TimeRange times;  ///< If it has no start, a fill starts at each series' earliest point.
  size_t groups;
  size_t batch_rows;
  bool is_aggregated;  ///< By a statement outside.

  [[nodiscard]] bool is_full(size_t rows, size_t text_bytes) const {
    return rows >= batch_rows || text_bytes >= 64 * batch_rows;
  }
  /// How many buckets of `range` a series has to make. A transformation may drop some, so then LIMIT bounds nothing.
  [[nodiscard]] double buckets_made(TimeRange range, double given = 0) const {
    const double count = plan.interval->buckets.count_in(range) - given;
    return plan.rows.limit == 0 || plan.transforms ? count
                                                   : std::min<double>(count, plan.rows.limit + plan.rows.offset);
  }
};

/// Walks a stream's points, for steps that have to look ahead.
class PointCursor {
 public:
  explicit PointCursor(std::unique_ptr<PointStream> stream) : stream_(std::move(stream)) {}

  void start(size_t group) {
    stream_->start(group);
    at_ = end_ = 0;
  }
  bool has_point() {
    if (at_ < end_) return true;
    at_ = 0;
    end_ = stream_->next(points_) ? points_.size() : 0;
    return end_ != 0;
  }
  [[nodiscard]] Time time() const { return points_.times[at_]; }
  /// A string is valid until `has_point` is asked after `advance`.
  [[nodiscard]] Value value() const { return points_.values.value(at_); }
  void advance() { ++at_; }

 private:
  std::unique_ptr<PointStream> stream_;
  Points points_;
  size_t at_ = 0;
  size_t end_ = 0;
};

/// Adds a point for each bucket that has none. Unlike the native fill, it looks at nothing outside the range, keeps
/// integers whole, fills sums and counts like any value, and leaves a series without points empty. Throws
/// Fault::TooLarge past `Limits::filled_buckets`.
std::unique_ptr<PointStream> filled(std::unique_ptr<PointStream> input, Filling fill, const StepContext& context);

/// Applies a transformation, or `integral`, to the points of `input` that have a value which it can use.
std::unique_ptr<PointStream> transformed(std::unique_ptr<PointStream> input, const Step& step,
                                         const StepContext& context);

}  // namespace weft::influxql
