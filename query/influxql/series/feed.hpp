#pragma once

#include <limits>
#include <memory>
#include <optional>
#include <vector>

#include "query/influxql/series/groups.hpp"
#include "query/influxql/series/places.hpp"
#include "query/pipeline/pipeline.hpp"

namespace weft::influxql {

struct FeedRequest {
  std::vector<ColumnId> columns;
  TimeRange times;
  bool descending = false;
  std::optional<Aggregation> aggregation;  ///< Its groups are filled in. Without one, rows are readings.
  uint64_t rows_per_group = std::numeric_limits<uint64_t>::max();  ///< No more readings than this will be read.
};

/// The pipeline's rows for every group, in the answer's order: group by group, and each by time. It runs as many
/// groups together as fit its share of memory. Several cursors may read it, which finish one group before any starts
/// on a later one; only the rows between them are held.
class Feed {
  struct Batch;

 public:
  class Cursor;

  /// `groups` and `resources` must outlive it, and it its cursors.
  Feed(const Groups& groups, FeedRequest request, const Resources& resources);

  /// Take every cursor before using any.
  Cursor cursor();

 private:
  /// Consecutive groups that are read together.
  struct Run {
    size_t first_group = 0;
    size_t end_group = 0;
    std::vector<uint32_t> sensors;  ///< Places in the matching sensors, ascending.
    std::vector<uint32_t> groups;   ///< Of each of those.

    [[nodiscard]] size_t size() const { return end_group - first_group; }
  };

  struct Batch {
    explicit Batch(Reservation& feeds_memory) : memory(feeds_memory) {}
    ~Batch();

    Reservation& memory;
    size_t bytes = 0;  ///< Its part of `memory`.
    std::shared_ptr<const Run> run;
    Chunk chunk;
    std::vector<CellsByRow> columns;  ///< By id.
    Buffer<uint32_t> order;           ///< Its rows.
    Buffer<uint32_t> groups;          ///< Beside `order`.
    std::shared_ptr<Batch> next;
  };

  /// The next rows, unless `group` is known to have no more.
  std::shared_ptr<Batch> load(size_t group);
  /// Opens `pipeline_`, or reads all of the run at once and returns that.
  std::optional<Chunk> start_run(size_t first_group);
  void choose_run(size_t first_group);
  [[nodiscard]] Plan plan_run() const;
  std::optional<Chunk> read_whole_run();
  std::shared_ptr<Batch> batch_of(Chunk chunk);
  /// Sets the `order` and `groups` of a batch of the present run.
  void put_in_order(Batch& batch) const;

  const Groups& groups_;
  FeedRequest request_;
  const Resources& resources_;
  Reservation memory_;  ///< Of its batches.
  size_t groups_per_run_;
  std::shared_ptr<const Run> run_ = std::make_shared<Run>();
  std::optional<Pipeline> pipeline_;
  std::shared_ptr<Batch> start_;  ///< Has no rows. Cursors begin here.
};

class Feed::Cursor {
 public:
  /// Moves past the rows of earlier groups, and returns whether the row that it is then at belongs to `group`.
  bool in_group(size_t group) {
    return (position_ < batch_->order.size() && batch_->groups[position_] == group) || seek(group);
  }
  void advance() { ++position_; }

  [[nodiscard]] Time time() const { return batch_->chunk.times[row()]; }
  /// As `CellsByRow::load`, by a place in the request's columns or outputs. A string is valid until the next
  /// `in_group`.
  bool load(size_t column, Value& value) const { return batch_->columns[column].load(row(), value); }
  /// A reading's sensor, as a place in the matching sensors.
  [[nodiscard]] uint32_t sensor() const { return sensor_at(batch_->chunk.sensors[row()]); }
  /// The same for a sensor that an aggregate of this row saw.
  [[nodiscard]] uint32_t sensor_at(uint32_t place_in_plan) const { return batch_->run->sensors[place_in_plan]; }

 private:
  friend class Feed;
  Cursor(Feed& feed, std::shared_ptr<Batch> batch) : feed_(&feed), batch_(std::move(batch)) {}
  [[nodiscard]] uint32_t row() const { return batch_->order[position_]; }
  bool seek(size_t group);

  Feed* feed_;
  std::shared_ptr<Batch> batch_;
  size_t position_ = 0;
};

}  // namespace weft::influxql
