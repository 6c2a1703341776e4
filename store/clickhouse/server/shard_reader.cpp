#include "store/clickhouse/server/shard_reader.hpp"

#include <algorithm>

#include <spdlog/spdlog.h>

#include "store/clickhouse/server/nudger.hpp"

namespace weft::clickhouse {
namespace {

constexpr std::chrono::milliseconds kFirstNudge{200};
/// Fetches that work take less.
constexpr std::chrono::seconds kCopyAfter{1};

/// Helps along the first replica that is stalled, since each may have writes that only a dead one shared with it.
void nudge_stalled(Nudger& nudger, std::span<const Report> reports) {
  const Report* first = nullptr;
  for (const Report& report : reports) {
    if (!report.state || report.state->failed_fetches.empty()) continue;
    if (first == nullptr || report.place->replica < first->place->replica) first = &report;
  }
  try {
    if (first != nullptr) nudger.nudge(*first, missing_from(*first, reports));
  } catch (const Error& error) {
    spdlog::debug("a replica could not be nudged: {}", error.what());
  }
}

/// What each replica has held since some instant. Its first report is the easiest for others to catch up with, but may
/// name a part that a purge has since emptied and dropped; so its last will do too.
class Witnesses {
 public:
  explicit Witnesses(Instant since) : since_(since) {}

  void add(std::span<const Report> reports) {
    for (const Report& report : reports) {
      if (!report.state || report.asked < since_) continue;
      States& states = states_[report.place->replica];
      states.last = report.state;
      if (!states.first) states.first = report.state;
    }
  }

  /// How many others hold nothing that `replica`, which has `held`, lacks.
  [[nodiscard]] size_t for_replica(const Report& replica, const Holdings& held) const {
    return std::ranges::count_if(states_, [&](const auto& witness) {
      const auto& [name, states] = witness;
      return name != replica.place->replica &&
             (held.covers(states.first->holdings) || held.covers(states.last->holdings));
    });
  }

 private:
  struct States {
    std::shared_ptr<const ReplicaState> first;
    std::shared_ptr<const ReplicaState> last;
  };

  Instant since_;
  std::map<std::string, States> states_;
};

}  // namespace

size_t ShardReader::witnesses_needed(std::span<const Report> reports) const {
  const size_t needed = size_.replicas - size_.quorum;
  if (needed < size_.quorum) return needed;
  // Whoever sets a quorum of half or less has chosen to go on with few replicas.
  const size_t running = std::ranges::count(reports, "", &Report::failure);
  return std::min(needed, std::max<size_t>(running, 1) - 1);
}

Report ShardReader::find_current_but(std::span<Client* const> failed) {
  const Instant began = steady_clock::now();
  Witnesses witnesses(began);
  std::optional<Report> chosen;
  Nudger nudger(monitor_.options(), kFirstNudge);
  monitor_.watch(shard_, began + patience_, [&](std::span<const Report> reports) {
    witnesses.add(reports);
    // A server that still answers here may be cut off from the other replicas, but more likely they are only slow.
    const bool is_any_down = std::ranges::any_of(reports, [](const Report& report) { return !report.state; });
    if (steady_clock::now() > began + (is_any_down ? kCopyAfter : patience_ / 3))
      copier_.complete_one(reports, began + patience_);
    const size_t needed = witnesses_needed(reports);
    size_t candidates = 0;
    size_t least_missing = SIZE_MAX;
    for (const Report& report : reports) {
      if (std::ranges::count(failed, report.client) != 0) continue;
      if (report.state || report.asked < began) ++candidates;
      if (!report.state || witnesses.for_replica(report, copier_.held_by(report)) < needed) continue;
      const size_t missing = missing_from(report, reports).size();
      if (missing < least_missing) chosen = report;
      least_missing = std::min(least_missing, missing);
    }
    if (chosen) return true;
    require_running(needed + 1, shard_, reports, began);
    nudge_stalled(nudger, reports);
    return candidates == 0;
  });
  if (!chosen) {
    fail(Fault::Unavailable, "no replica of shard {} is known to have every write; see system.replication_queue",
         shard_ + 1);
  }
  const std::lock_guard guard(mutex_);
  if (began > current_as_of_) {
    current_ = *chosen;
    current_as_of_ = began;
  }
  return *chosen;
}

Rows ShardReader::select(std::string_view query, const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  Report replica = current_;
  lock.unlock();
  if (replica.client == nullptr) replica = find_current_but({});
  for (std::vector<Client*> failed;;) {
    try {
      return replica.client->select(query, stop, replica.fell_silent);
    } catch (const Error& error) {
      if (stop.stop_requested()) throw;
      failed.push_back(replica.client);
      try {
        replica = find_current_but(failed);
      } catch (const Error&) {
        throw Error(error);  // It says more than that no other replica will do.
      }
    }
  }
}

}  // namespace weft::clickhouse
