#pragma once

#include "store/local/upkeep/eraser.hpp"
#include "store/local/upkeep/scrubber.hpp"

namespace weft {

/// The jobs that keep the store taking writes. They are quick, and have a thread of their own, so that they never wait
/// for a merge.
class QuickUpkeep {
 public:
  QuickUpkeep(Folder& folder, StoreState& state, Catalog& catalog, Sequencer& sequencer, Eraser& eraser,
              DiskReserve& reserve, ReaderHolds& holds, Slabs& slabs, LogEndFile& log_end, const Clock& clock,
              RetentionClock& retention_clock)
      : folder_(folder),
        state_(state),
        catalog_(catalog),
        sequencer_(sequencer),
        eraser_(eraser),
        reserve_(reserve),
        holds_(holds),
        slabs_(slabs),
        log_end_(log_end),
        clock_(clock),
        retention_clock_(retention_clock) {}

  void run(Scheduler::Pass& pass);
  /// Whether the next start would go by a worse clock than it could.
  [[nodiscard]] bool is_saved_clock_stale() const;

 private:
  Folder& folder_;
  StoreState& state_;
  Catalog& catalog_;
  Sequencer& sequencer_;
  Eraser& eraser_;
  DiskReserve& reserve_;
  ReaderHolds& holds_;
  Slabs& slabs_;
  LogEndFile& log_end_;
  const Clock& clock_;
  RetentionClock& retention_clock_;
  Duration next_clock_save_ = 0;
};

/// The jobs that read or rewrite stored cells.
class SlowUpkeep {
 public:
  SlowUpkeep(const Folder& folder, StoreState& state, const Catalog& catalog, Eraser& eraser, Compactor& compactor,
             NameCollector& names, const Clock& clock, RetentionClock& retention_clock)
      : folder_(folder),
        state_(state),
        catalog_(catalog),
        eraser_(eraser),
        compactor_(compactor),
        names_(names),
        clock_(clock),
        retention_clock_(retention_clock),
        scrubber_(state, clock) {}

  void run(Scheduler::Pass& pass);

 private:
  struct Trimmed {
    uint64_t generation;
    std::shared_ptr<const TableSettings> settings;
    Duration at;  ///< By the steady clock.
  };

  void summarize_expired(Scheduler::Pass& pass);
  void trim_versions(Scheduler::Pass& pass);

  const Folder& folder_;
  StoreState& state_;
  const Catalog& catalog_;
  Eraser& eraser_;
  Compactor& compactor_;
  NameCollector& names_;
  const Clock& clock_;
  RetentionClock& retention_clock_;
  Scrubber scrubber_;
  std::map<TableId, Trimmed> trimmed_;
  /// Up to when, and under which settings, nothing was left to summarise.
  std::map<TableId, std::pair<Time, std::shared_ptr<const TableSettings>>> summarized_;
};

}  // namespace weft
