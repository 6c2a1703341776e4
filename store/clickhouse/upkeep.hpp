#pragma once

#include <atomic>

#include "store/clickhouse/write/eraser.hpp"

namespace weft::clickhouse {

/// Works in the background: watches for servers that restart, and so may have lost what they had not written out; trims
/// the log; takes emptied names out of the catalog; and gives space back once a day. Thread-safe.
class Upkeep {
 public:
  Upkeep(Database& database, SharedCatalog& catalog, Outbox& outbox, Inserter& inserter, Eraser& eraser,
         NameCollector& names);

  /// Has what restarted servers may have lost sent again.
  void check_servers(const std::stop_token& stop);
  /// Does now all that gives space or memory back.
  void tidy() { slow_jobs_.force_pass(); }
  [[nodiscard]] std::array<const Scheduler*, 2> schedulers() const { return {&quick_jobs_, &slow_jobs_}; }
  /// Has the next pass take up what other daemons have changed in the catalog.
  void refresh_soon() { wants_refresh_ = true; }

 private:
  void run_quick_jobs(Scheduler::Pass& pass);
  void run_slow_jobs(Scheduler::Pass& pass);

  Database& database_;
  SharedCatalog& catalog_;
  Outbox& outbox_;
  Inserter& inserter_;
  Eraser& eraser_;
  NameCollector& names_;
  std::shared_ptr<Clock> clock_ = machine_clock();
  Duration next_purge_;  ///< By the steady clock.
  std::atomic<bool> wants_refresh_ = false;
  Scheduler quick_jobs_;
  Scheduler slow_jobs_;
};

}  // namespace weft::clickhouse
