#pragma once

#include "store/local/compaction/compactor.hpp"
#include "store/local/write/sequencer.hpp"

namespace weft {

/// Retires the sensors and columns that have no readings left, and forgets them once no segment has their ids.
/// Thread-safe.
class NameCollector {
 public:
  NameCollector(StoreState& state, Catalog& catalog, Sequencer& sequencer, Compactor& compactor, ViewMaker views,
                const Clock& clock, size_t most_columns)
      : state_(state),
        catalog_(catalog),
        sequencer_(sequencer),
        compactor_(compactor),
        views_(views),
        clock_(clock),
        most_columns_(most_columns),
        started_at_(clock.steady()) {}

  /// To be held from before cells are hidden until their sensors are in doubt.
  [[nodiscard]] std::unique_lock<std::mutex> pause() { return std::unique_lock(mutex_); }
  /// Looks at the cells of the table's sensors that are in doubt, and retires what has none.
  void retire(TableId table, const std::stop_token& stop);

  // For the scheduler's passes.
  void retire_due(Scheduler::Pass& pass);
  void forget_due(Scheduler::Pass& pass);

 private:
  void retire_some(TableId table, std::vector<SensorId> sensors, const std::stop_token& stop);
  void end_doubt(TableId table);
  /// Leaves out the names that a segment still has.
  void keep_unstored(TableId table, RetiredNames& names) const;
  /// Returns whether a good share of the table's names are kept only by expired cells.
  bool forget(TableId table);

  StoreState& state_;
  Catalog& catalog_;
  Sequencer& sequencer_;
  Compactor& compactor_;
  ViewMaker views_;
  const Clock& clock_;
  size_t most_columns_;
  std::mutex mutex_;

  Duration started_at_;  ///< All by the steady clock.
  Duration next_retiring_at_ = 0;
  std::map<TableId, Duration> forgetting_tried_at_;
};

}  // namespace weft
