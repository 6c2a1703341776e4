#include "store/clickhouse/upkeep.hpp"

#include <spdlog/spdlog.h>

namespace weft::clickhouse {
namespace {

using std::chrono::steady_clock;

constexpr std::chrono::seconds kCheckInterval{5};
/// Linux writes a changed page out within about 35 seconds.
constexpr std::chrono::minutes kWriteBackTime{2};
/// After the start, and after a purge that failed.
constexpr std::chrono::minutes kPurgeDelay{15};
constexpr std::chrono::hours kPurgeInterval{24};

}  // namespace

Upkeep::Upkeep(Database& database, Outbox& outbox, Courier& courier, Eraser& eraser)
    : database_(database),
      outbox_(outbox),
      courier_(courier),
      eraser_(eraser),
      thread_([this](const std::stop_token& stop) { run(stop); }) {}

void Upkeep::check_servers(const std::stop_token& stop) {
  if (outbox_.size_bytes() == 0) return;
  const auto asked = steady_clock::now();
  bool are_all_up = true;
  for (const auto& start : database_.client().start_times(stop)) {
    are_all_up = are_all_up && start;
    if (start) outbox_.owe_sent_before(*start);
  }
  if (are_all_up) outbox_.expire(asked - kWriteBackTime);
  if (outbox_.owed_bytes() > 0) courier_.wake();
}

void Upkeep::run(const std::stop_token& stop) {
  std::mutex mutex;
  std::condition_variable_any stopping;
  std::unique_lock lock(mutex);
  auto next_purge = steady_clock::now() + kPurgeDelay;
  while (!stopping.wait_for(lock, stop, kCheckInterval, [&] { return stop.stop_requested(); })) {
    check_servers(stop);
    if (steady_clock::now() < next_purge) continue;
    try {
      eraser_.purge(stop);
      next_purge = steady_clock::now() + kPurgeInterval;
    } catch (const Error& error) {
      spdlog::warn("the space of deleted readings will be given back later: {}", error.what());
      next_purge = steady_clock::now() + kPurgeDelay;
    }
  }
}

}  // namespace weft::clickhouse
