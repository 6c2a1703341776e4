#pragma once

#include <functional>

#include "store/local/memtable/row_runs.hpp"

// The two stored tables differ only in this: which rows share a block.

namespace weft {

/// What the size of blocks depends on, in some rows.
class RowCensus {
 public:
  void add_sensor(size_t rows) {
    rows_ += static_cast<double>(rows);
    squares_ += static_cast<double>(rows) * static_cast<double>(rows);
  }
  void add_weight(size_t weight) { weight_ += static_cast<double>(weight); }

  /// Counts sensors by their share of the rows, so that the many that seldom report hardly count.
  [[nodiscard]] size_t busy_sensors() const { return static_cast<size_t>(rows_ * rows_ / (squares_ + 1)); }
  [[nodiscard]] size_t row_weight() const { return static_cast<size_t>(weight_ / std::max(rows_, 1.0)); }

 private:
  double rows_ = 0;
  double squares_ = 0;
  double weight_ = 0;
};

/// Of runs that are sorted by sensor.
RowCensus census_of(std::span<const RowRun> runs);

/// In units of `weight_of`.
struct BlockWeights {
  size_t usual;
  size_t most;  ///< One sensor, or one time, has a block to itself up to this size before it is cut.

  static BlockWeights of(KeyOrder order, size_t busy_sensors, size_t row_weight, size_t memory_budget_bytes);
};

/// Cuts runs that are sorted by (sensor, time) into blocks of consecutive keys in `order`, and calls `visit` with each
/// block's runs, which are sorted likewise.
void for_each_block(std::span<const RowRun> runs, KeyOrder order, BlockWeights weights,
                    const std::function<void(std::span<const RowRun>)>& visit);

}  // namespace weft
