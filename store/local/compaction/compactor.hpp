#pragma once

#include "store/local/compaction/rewriter.hpp"
#include "store/upkeep/scheduler.hpp"

namespace weft {

/// Decides which segments to drop, merge or write anew: to give back the space of what is deleted or has expired, to
/// mend damage, and to leave old formats behind. With nothing to do it writes nothing.
class Compactor {
 public:
  Compactor(StoreState& state, Rewriter& rewriter, DiskReserve& reserve, const Clock& clock,
            RetentionClock& retention_clock)
      : state_(state), rewriter_(rewriter), reserve_(reserve), clock_(clock), retention_clock_(retention_clock) {}

  // For the scheduler's passes. A forced one leaves each window as one segment, with nothing hidden in it.
  void drop_hidden(Scheduler::Pass& pass);
  void merge(Scheduler::Pass& pass);
  /// Has the next `merge` rewrite each of the table's segments in which anything has expired.
  void hurry_expiry(TableId table) { tables_[table].is_expiry_hurried = true; }

  /// While the result lives, no merge joins what is flushed now with what is flushed later. A delete needs that, as
  /// its tombstone tells the cells from before it by their generation. For any one thread at a time.
  [[nodiscard]] std::shared_ptr<void> separate_later_flushes();

 private:
  /// What it remembers of a table. Times are by the steady clock.
  struct Progress {
    uint64_t deletes = 0;
    Duration last_delete_at = 0;
    std::optional<Duration> first_delete_at;  ///< Of those that wait.
    uint64_t deletes_tried = 0;
    uint64_t deletes_at_last_drop = 0;
    Duration next_drop_at = 0;
    bool is_expiry_hurried = false;
    uint64_t most_merge_bytes = UINT64_MAX;  ///< Lowered for a while by a merge that found no memory.
    Duration most_merge_bytes_until = 0;
  };
  struct Round;

  [[nodiscard]] bool are_deletes_due(const TableContents& contents, Progress& progress) const;
  [[nodiscard]] std::deque<MergeJob> plan(Scheduler::Pass& pass);
  void plan_table(const Snapshot& snapshot, const Round& round, Scheduler::Pass& pass, std::deque<MergeJob>& jobs);

  StoreState& state_;
  Rewriter& rewriter_;
  DiskReserve& reserve_;
  const Clock& clock_;
  RetentionClock& retention_clock_;
  std::map<TableId, Progress> tables_;
  std::map<uint64_t, Duration> files_seen_at_;

  std::mutex separation_mutex_;
  uint64_t last_joinable_generation_ = UINT64_MAX;
};

}  // namespace weft
