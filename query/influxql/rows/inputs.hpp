#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <vector>

#include "query/influxql/series/feed.hpp"

namespace weft::influxql {

/// Where a source has one of a plan's inputs: in a column, as one of the matching sensors' keys, or nowhere.
struct InputPlace {
  std::optional<ColumnId> column;
  std::optional<size_t> tag;
  std::vector<size_t> distinct_tags;  ///< The keys of the tags in a call of `top` or `bottom`.
};

/// A plan's inputs in one source, a batch of rows at a time, with LIMIT and OFFSET applied. Without calls, there is a
/// row for each reading that has any of the fields. With calls, each is a series of its own, and these are joined.
class Inputs {
 public:
  using OpenReader = std::function<std::unique_ptr<Reader>(const FeedRequest&)>;

  /// `places` and `groups` must outlive it.
  Inputs(std::span<const InputPlace> places, const Groups& groups, const StepContext& context, const OpenReader& open);

  /// Groups are taken in order.
  void start(size_t group);
  /// Adds to `rows`, which has an empty column for each input, at least one row. False at the end of the group.
  bool next(Chunk& rows) { return context_.plan.calls == 0 ? next_readings(rows) : next_joined(rows); }

 private:
  class FeedPoints;

  /// Where in the feeds an input, or its first step, is answered.
  struct FeedColumn {
    size_t slot;
    size_t feed;
    uint32_t position;
    std::optional<uint32_t> times_from;  ///< The column that says which rows are points, if some have no value.
  };

  struct JoinedInput {
    size_t slot;
    PointCursor points;
    uint64_t taken = 0;
    bool has_next = false;
  };

  void request_call(size_t slot);
  void request_plain_inputs();
  [[nodiscard]] std::unique_ptr<PointStream> points_of(const FeedColumn& input);
  void load(const FeedColumn& input, const Feed::RowRange& rows, Column& cells) const;
  bool next_readings(Chunk& rows);
  bool next_joined(Chunk& rows);

  std::span<const InputPlace> places_;
  const Groups& groups_;
  StepContext context_;
  std::vector<FeedRequest> requests_;
  std::vector<FeedColumn> feed_columns_;
  std::deque<Feed> feeds_;
  std::optional<Feed::Cursor> readings_;
  std::vector<JoinedInput> joined_;
  size_t group_ = 0;
  uint64_t readings_taken_ = 0;
};

}  // namespace weft::influxql
