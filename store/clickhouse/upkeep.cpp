#include "store/clickhouse/upkeep.hpp"

namespace weft::clickhouse {
namespace {

using std::chrono::steady_clock;

constexpr Duration kCheckInterval = 5 * kSecond;
/// Linux writes a changed page out within about 35 seconds.
constexpr std::chrono::minutes kWriteBackTime{2};
constexpr Duration kFirstPurgeDelay = 15 * kMinute;
constexpr Duration kPurgeInterval = kDay;

}  // namespace

Upkeep::Upkeep(Database& database, SharedCatalog& catalog, Outbox& outbox, Inserter& inserter, Eraser& eraser,
               NameCollector& names)
    : database_(database),
      catalog_(catalog),
      outbox_(outbox),
      inserter_(inserter),
      eraser_(eraser),
      names_(names),
      next_purge_(clock_->steady() + kFirstPurgeDelay),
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
  if (are_all_up) outbox_.expire(asked - kWriteBackTime);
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
  if (pass.is_forced() || clock_->steady() >= next_purge_) {
    pass.run("giving back the space of deleted readings", [&] {
      eraser_.purge(pass.stop());
      next_purge_ = clock_->steady() + kPurgeInterval;
    });
  }
  names_.run(pass, [&](const KnownTable& table) { eraser_.purge(table, pass.stop()); });
}

}  // namespace weft::clickhouse
