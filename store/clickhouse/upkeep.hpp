#pragma once

#include <atomic>

#include "store/clickhouse/write/eraser.hpp"
#include "store/clickhouse/write/purger.hpp"

namespace weft::clickhouse {

/// Works in the background: watches for servers that restart, and so may have lost what they had not written out; trims
/// the log; takes emptied names out of the catalog; gives space back once a day; and compacts the catalog.
/// Thread-safe.
class Upkeep {
 public:
  Upkeep(Database& database, SharedCatalog& catalog, Outbox& outbox, Inserter& inserter, Eraser& eraser, Purger& purger,
         NameCollector& names);

  /// Has what restarted servers may have lost sent again.
  void check_servers(const std::stop_token& stop);
  /// Does now all that gives space or memory back.
  void tidy() { slow_jobs_.force_pass(); }
  [[nodiscard]] std::array<const Scheduler*, 2> schedulers() const { return {&quick_jobs_, &slow_jobs_}; }
  /// Has the next pass take up what other daemons have changed in the catalog.
  void refresh_soon() { wants_refresh_ = true; }

 private:
  /// Says when a job is due, by the system clock. A clock that is set back does not put it off.
  struct Timer {
    Duration delay;
    Time started = system_time();

    [[nodiscard]] bool is_due() const { return std::abs(system_time() - started) >= delay; }
  };

  void run_quick_jobs(Scheduler::Pass& pass);
  void run_slow_jobs(Scheduler::Pass& pass);

  Database& database_;
  SharedCatalog& catalog_;
  Outbox& outbox_;
  Inserter& inserter_;
  Eraser& eraser_;
  Purger& purger_;
  NameCollector& names_;
  std::shared_ptr<Clock> clock_ = machine_clock();
  Timer purge_timer_;
  Timer compaction_timer_;
  std::atomic<bool> wants_refresh_ = false;
  Scheduler quick_jobs_;
  Scheduler slow_jobs_;
};

}  // namespace weft::clickhouse
