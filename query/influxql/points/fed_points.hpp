#pragma once

#include <memory>
#include <optional>

#include "query/influxql/points/point.hpp"
#include "query/influxql/series/feed.hpp"

// The points that one column of a feed holds.

namespace weft::influxql {

/// Each reading of a column.
std::unique_ptr<Points> readings_in(Feed::Cursor cursor, size_t column);

/// Where a `Reduction`'s results are, and how they become points.
struct ReducedColumn {
  size_t output;
  bool packed = false;
  /// An output that has a cell in each bucket with readings. If the result has none there, the point is null.
  std::optional<size_t> witness;
  /// Whether a point has its reading's time, and not its bucket's.
  bool own_times = false;
  bool descending = false;
  /// Of a packed list, only the first `most` points count, less any that agree with an earlier one in `distinct_tags`.
  uint64_t most = std::numeric_limits<uint64_t>::max();
  std::vector<size_t> distinct_tags;  ///< Keys of `sensors`.
};

/// `sensors` must outlive the result.
std::unique_ptr<Points> results_in(Feed::Cursor cursor, ReducedColumn column, const MatchingSensors& sensors);

}  // namespace weft::influxql
