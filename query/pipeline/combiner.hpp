#pragma once

#include "query/pipeline/slice_aggregator.hpp"
#include "query/pipeline/source.hpp"

namespace weft {

/// Works out slices in two steps: it aggregates and fills each sensor, and then combines the values of each group's.
class Combiner final : public SliceAggregator {
 public:
  /// `whole` is the result's time range, and `dense` is as in a `Traversal`.
  Combiner(Source& source, TimeRange whole, bool dense);

  [[nodiscard]] size_t max_rows() const override { return max_rows_; }
  std::optional<Chunk> aggregate(const Slice& slice, bool divisible) override;
  [[nodiscard]] double fullness() const override { return static_cast<double>(room_.bytes()) / source_.stage_bytes(); }

  /// Describes the second step, whose readings are the rows of the first. Its fill is null, and nothing reads from it.
  Source& combined() { return combined_; }
  /// Of the first step's scans.
  [[nodiscard]] ScanCost cost() const { return cost_; }

 private:
  Source& source_;
  TimeRange whole_;
  bool dense_;
  Source combined_;
  size_t max_rows_;
  Reservation room_;
  ScanCost cost_;
};

}  // namespace weft
