#include "store/clickhouse/upkeep.hpp"

#include "store/clickhouse/catalog/compaction.hpp"

namespace weft::clickhouse {
namespace {

using std::chrono::steady_clock;

constexpr Duration kCheckInterval = 5 * kSecond;
/// Linux writes a changed page out within about 35 seconds.
constexpr std::chrono::minutes kWriteBackTime{2};
constexpr Duration kFirstPurgeDelay = 15 * kMinute;
constexpr Duration kPurgeInterval = kDay;
/// Each step of a compaction waits for the one before it to settle, so it takes several turns.
constexpr Duration kCompactionInterval = 15 * kMinute;

}  // namespace

Upkeep::Upkeep(Database& database, SharedCatalog& catalog, Outbox& outbox, Inserter& inserter, Eraser& eraser,
               Purger& purger, NameCollector& names)
    : database_(database),
      catalog_(catalog),
      outbox_(outbox),
      inserter_(inserter),
      eraser_(eraser),
      purger_(purger),
      names_(names),
      purge_timer_{kFirstPurgeDelay},
      compaction_timer_{kFirstPurgeDelay + kCompactionInterval},
      quick_jobs_(*clock_, kCheckInterval, [this](Scheduler::Pass& pass) { run_quick_jobs(pass); }),
      slow_jobs_(*clock_, kCheckInterval, [this](Scheduler::Pass& pass) { run_slow_jobs(pass); }) {}

void Upkeep::check_servers(const std::stop_token& stop) {
  if (outbox_.size_bytes() == 0) return;
  const auto asked = steady_clock::now();
  bool are_all_up = true;
  for (const auto& start : database_.start_times(stop)) {
    are_all_up = are_all_up && start;
    if (start) outbox_.owe_sent_before(*start);
  }
  if (are_all_up && !inserter_.problem()) {
    catalog_.refresh();
    // Sending the log again announces the names that it needs.
    if (catalog_.take_missed_retirements()) outbox_.owe_sent_before(asked);
    outbox_.expire(asked - kWriteBackTime);
  }
  if (outbox_.owed_bytes() > 0) inserter_.wake();
}

void Upkeep::run_quick_jobs(Scheduler::Pass& pass) {
  pass.run("looking after the log", [this] { outbox_.recover(); });
  pass.run("checking the servers", [&] { check_servers(pass.stop()); });
  if (!inserter_.problem() && wants_refresh_.exchange(false))
    pass.run("reading the catalog", [this] { catalog_.refresh(); });
  if (catalog_.retention_clock().is_ahead() && !inserter_.problem())
    pass.run("following the clock back", [this] { eraser_.follow_clock_back(); });
}

void Upkeep::run_slow_jobs(Scheduler::Pass& pass) {
  if (inserter_.problem() && !pass.is_forced()) return;
  if (pass.is_forced() || purge_timer_.is_due()) {
    pass.run("giving back the space of deleted readings", [&] {
      purger_.purge(pass.stop());
      purge_timer_ = {kPurgeInterval};
    });
  }
  if (pass.is_forced() || compaction_timer_.is_due()) {
    pass.run("compacting the catalog", [&] {
      purger_.end_purged_deletes(pass.stop());
      drop_replaced_rows(database_, pass.stop());
      snapshot_catalog(database_, catalog_, pass.is_forced() ? kLongestRace : kPurgeInterval, pass.stop());
      compaction_timer_ = {kCompactionInterval};
    });
  }
  names_.run(pass, [&](const KnownTable& table) { purger_.purge_expired(table, pass.stop()); });
}

}  // namespace weft::clickhouse
