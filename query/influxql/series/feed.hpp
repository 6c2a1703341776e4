#pragma once

#include <limits>
#include <memory>
#include <optional>
#include <vector>

#include "query/influxql/series/groups.hpp"
#include "query/influxql/series/reductions.hpp"

namespace weft::influxql {

struct FeedRequest {
  TimeRange times;
  bool descending = false;
  bool needs_all_readings = false;
  std::vector<ColumnId> columns;
  std::optional<Aggregation> aggregation;  ///< Without its groups. Without one, rows are readings.
  std::unique_ptr<Picks> picks;            ///< If that is the aggregation's one output, rows are its picks.
  std::vector<ColumnId> beside;            ///< The fields that are shown beside those.
  bool picks_newest = false;               ///< Whether they tend to be their sensors' newest readings.
  uint64_t rows_per_group = std::numeric_limits<uint64_t>::max();  ///< No more readings than this will be read.
};

/// Answers a request in the answer's order: group by group, and each by time. A row's sensor is a place in the
/// matching sensors: its own, or for a bucket any of its group's.
class Reader {
 public:
  virtual ~Reader() = default;
  /// The next rows, of any groups, unless `group` is known to have no more. No earlier group is asked for afterwards.
  virtual std::optional<Chunk> next(size_t group) = 0;
};

/// It runs as many groups together as fit its share of memory. All arguments must outlive it.
std::unique_ptr<Reader> stored_reader(const Measurement& measurement, const Groups& groups, const FeedRequest& request,
                                      const StepContext& context);

/// Shares a reader's rows among cursors, which finish one group before any starts on a later one. Only the rows
/// between them are held.
class Feed {
  struct Batch;

 public:
  struct RowRange {
    const Chunk& chunk;
    uint32_t first;
    uint32_t end;
  };

  class Cursor {
   public:
    /// Take every cursor before using any. The feed must outlive it.
    explicit Cursor(Feed& feed) : feed_(&feed), batch_(feed.start_) {}
    /// From one to `most` of the group's next rows, which are valid until the next call; nothing at its end.
    std::optional<RowRange> next(size_t group, size_t most);

   private:
    Feed* feed_;
    std::shared_ptr<Batch> batch_;
    uint32_t row_ = 0;
  };

  Feed(std::unique_ptr<Reader> reader, const Groups& groups, const Resources& resources);

 private:
  struct Batch {
    ~Batch();

    Chunk chunk;
    Reservation* memory = nullptr;
    size_t bytes = 0;  ///< Its part of `memory`.
    std::shared_ptr<Batch> next;
  };

  std::shared_ptr<Batch> load(size_t group);

  std::unique_ptr<Reader> reader_;
  const Groups& groups_;
  const Resources& resources_;
  Reservation memory_;                                        ///< Of its batches.
  std::shared_ptr<Batch> start_ = std::make_shared<Batch>();  ///< Has no rows.
};

}  // namespace weft::influxql
