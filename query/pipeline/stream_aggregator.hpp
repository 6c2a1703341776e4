#pragma once

#include <memory>
#include <vector>

#include <boost/unordered/unordered_flat_map.hpp>

#include "query/pipeline/plan.hpp"

namespace weft {

/// Aggregates, as one group, rows that are handed to it in any order: those of a result, which unlike the store's
/// cannot be asked for slice by slice. It serves the aggregates that need only a bucket's own cells.
class StreamAggregator {
 public:
  /// A row outside `times` counts in the nearest bucket that is inside. `aggregation` must outlive it.
  StreamAggregator(const Aggregation& aggregation, TimeRange times, size_t most_buckets);

  /// Takes the rows before the first that would need a bucket too many, and returns their count.
  size_t add(const Chunk& chunk);
  [[nodiscard]] size_t size_bytes() const;
  /// A row by time for each bucket that has a value, with `group` as its sensor and a column for each output.
  Chunk finish(uint32_t group, bool descending);

 private:
  const Aggregation& aggregation_;
  TimeRange times_;
  size_t most_buckets_;
  std::vector<std::unique_ptr<Accumulator>> accumulators_;  ///< By output.
  boost::unordered_flat_map<Time, uint32_t> slots_;         ///< By a bucket's first time.
  std::vector<TimeRange> buckets_;                          ///< By slot.
  uint32_t last_slot_ = 0;
};

}  // namespace weft
