#include "store/clickhouse/server/shard_writer.hpp"

#include <algorithm>

#include "store/clickhouse/server/nudger.hpp"
#include "store/clickhouse/server/side_by_side.hpp"

namespace weft::clickhouse {
namespace {

using namespace std::chrono_literals;

constexpr auto kShunning = 30s;
/// A replica that lags this long, or whose parts cannot be fetched for this long, is a poor one to insert into.
constexpr auto kOutOfTouch = 1s;
constexpr auto kFirstNudge = 20ms;
/// Nothing is merged between the death of a shard's leader and the end of its ZooKeeper session, and at 300 parts in a
/// partition 18.16 refuses inserts. So past this many, each part makes an insert wait.
constexpr size_t kFewParts = 100;
constexpr size_t kMostParts = 300;
constexpr auto kPausePerPart = 10ms;

struct Copies {
  size_t made = 0;
  size_t awaited = 0;  ///< From replicas that have not yet failed at it.
  bool is_any_stalled = false;
};

/// A first gain may name a part that a purge has since emptied and dropped, so the last will do too.
Copies count_copies(std::span<const Report> reports, const Holdings& first_gain, const Holdings& last_gain) {
  Copies copies;
  for (const Report& report : reports) {
    if (!report.state) continue;
    const ReplicaState& state = *report.state;
    if (state.holdings.covers(first_gain) || state.holdings.covers(last_gain)) {
      ++copies.made;
      continue;
    }
    if (state.failed_fetches.shared_with(first_gain).empty()) ++copies.awaited;
    if (!state.failed_fetches.empty()) copies.is_any_stalled = true;
  }
  return copies;
}

}  // namespace

/// Every daemon prefers the same replica, which so holds all that the others do, and can answer a read at once.
Report ShardWriter::choose_taker(std::span<Client* const> failed) {
  const Instant began = steady_clock::now();
  std::vector<Report> running;
  const auto has_quorum = [&](std::span<const Report> reports) {
    running.clear();
    std::ranges::copy_if(reports, std::back_inserter(running), [](const Report& report) { return !!report.state; });
    if (running.size() >= quorum_) return true;
    require_running(quorum_, shard_, reports, began);
    return false;
  };
  if (!monitor_.watch(shard_, began + patience_, has_quorum))
    fail(Fault::Unavailable, "fewer than {} replicas of shard {} answer", quorum_, shard_ + 1);
  const std::lock_guard guard(mutex_);
  return std::ranges::min(running, {}, [&](const Report& report) {
    return std::tuple(std::ranges::count(failed, report.client), report.state->is_inactive,
                      std::max(began, shunned_until_[report.client]), report.lag > kOutOfTouch, report.place->replica);
  });
}

void ShardWriter::wait_for_copies(const Report& taker, Instant deadline) {
  const Instant inserted = steady_clock::now();
  std::optional<Holdings> first_gain;
  Nudger nudger(monitor_.options(), kFirstNudge);
  const auto fail_to_copy = [this] {
    fail(Fault::Unavailable, "fewer than {} replicas of shard {} fetched a write; see system.replication_queue",
         quorum_, shard_ + 1);
  };
  const auto has_quorum = [&](std::span<const Report> reports) {
    const auto now = std::ranges::find(reports, taker.client, &Report::client);
    if (now == reports.end() || !now->state) fail(Fault::Unavailable, "a replica of shard {} went down", shard_ + 1);
    require_running(quorum_, shard_, reports, inserted);
    if (now->asked < inserted) return false;
    // Only what the taker has gained counts, so that a replica that is still catching up can be part of the quorum.
    const Holdings gain = now->state->holdings.without(taker.state->holdings);
    if (!first_gain) first_gain = gain;
    const Copies copies = count_copies(reports, *first_gain, gain);
    if (copies.made >= quorum_) return true;
    const auto waited = steady_clock::now() - inserted;
    if (copies.made + copies.awaited < quorum_ && waited > kOutOfTouch) fail_to_copy();
    if (copies.is_any_stalled || waited > kOutOfTouch) nudger.nudge(taker, *first_gain);
    return false;
  };
  if (!monitor_.watch(shard_, deadline, has_quorum)) fail_to_copy();
}

void ShardWriter::insert(std::span<const Insert> inserts, const Parameters& settings) {
  const Instant deadline = steady_clock::now() + patience_;
  std::vector<Client*> failed;
  // A replica whose fetches hang can still take the insert itself, so the first waits leave time to try that.
  auto copy_patience = patience_ / 4;
  for (Report taker = choose_taker(failed);; copy_patience = std::min(2 * copy_patience, patience_)) {
    bool is_inserted = false;
    try {
      std::this_thread::sleep_for((std::clamp(taker.state->most_parts, kFewParts, kMostParts) - kFewParts) *
                                  kPausePerPart);
      side_by_side(inserts.size(), [&](size_t each) {
        taker.client->insert(inserts[each].table, settings, inserts[each].rows, taker.fell_silent);
      });
      is_inserted = true;
      if (quorum_ > 1) wait_for_copies(taker, steady_clock::now() + copy_patience);
      return;
    } catch (const Error&) {
      failed.push_back(taker.client);
      {
        const std::lock_guard guard(mutex_);
        shunned_until_[taker.client] = steady_clock::now() + kShunning;
      }
      if (steady_clock::now() > deadline) throw;
      taker = choose_taker(failed);
      // A refusal would only be repeated, but fetches often work again within seconds.
      if (!is_inserted && std::ranges::count(failed, taker.client) != 0) throw;
    }
  }
}

}  // namespace weft::clickhouse
