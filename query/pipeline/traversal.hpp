#pragma once

#include <memory>
#include <vector>

#include "query/pipeline/slice_aggregator.hpp"
#include "query/pipeline/source.hpp"

namespace weft {

/// A way through a part of a plan's result.
struct Traversal {
  std::vector<Slice> slices;  ///< In the order of the result.
  KeyOrder order = KeyOrder::ByTime;
  bool descending = false;
  uint64_t rows_wanted = 0;  ///< A hint.
  /// Whether every group will have a row in every bucket, so that a part must not cover more of them than fit.
  bool dense = false;
};

/// About `count` buckets from the near end of `times`, and at least one.
TimeRange first_buckets(const Buckets& buckets, TimeRange times, double count, bool descending);

/// The plan's rows before any fill: readings, or aggregates whose parts' slices add up to the traversal's.
std::unique_ptr<Stage> traverse(Source& source, Traversal traversal);
/// The same, with aggregates that `aggregator` works out.
std::unique_ptr<Stage> traverse(Source& source, Traversal traversal, std::shared_ptr<SliceAggregator> aggregator);

}  // namespace weft
