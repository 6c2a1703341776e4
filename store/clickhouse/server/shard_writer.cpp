#include "store/clickhouse/server/shard_writer.hpp"

#include <algorithm>

#include "store/clickhouse/server/side_by_side.hpp"

namespace weft::clickhouse {
namespace {

using std::chrono::steady_clock;
using namespace std::chrono_literals;

constexpr auto kShunning = 30s;
constexpr auto kFirstNudge = 20ms;
/// Nothing is merged between the death of a shard's leader and the end of its ZooKeeper session, and at 300 parts in a
/// partition 18.16 refuses inserts. So past this many, each part makes an insert wait.
constexpr size_t kFewParts = 100;
constexpr size_t kMostParts = 300;
constexpr auto kPausePerPart = 10ms;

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
    return std::tuple(std::ranges::count(failed, report.client), report.state->is_read_only,
                      std::max(began, shunned_until_[report.client]), report.place->replica);
  });
}

void ShardWriter::wait_for_copies(const Report& taker, const std::function<void()>& nudge) {
  const Instant inserted = steady_clock::now();
  std::optional<Holdings> first_gain;
  auto nudge_after = kFirstNudge;
  const auto has_quorum = [&](std::span<const Report> reports) {
    const auto now = std::ranges::find(reports, taker.client, &Report::client);
    if (now == reports.end() || !now->state) fail(Fault::Unavailable, "a replica of shard {} went down", shard_ + 1);
    require_running(quorum_, shard_, reports, inserted);
    if (now->asked < inserted) return false;
    // Only what the taker has gained counts, so that a replica that is still catching up can be part of the quorum. Its
    // first gain may name a part that a purge has since emptied and dropped, so its last will do too.
    const Holdings gain = now->state->holdings.without(taker.state->holdings);
    if (!first_gain) first_gain = gain;
    size_t copies = 0;
    bool is_stalled = false;
    for (const Report& report : reports) {
      if (!report.state) continue;
      const Holdings& held = report.state->holdings;
      if (held.covers(*first_gain) || held.covers(gain)) {
        ++copies;
      } else {
        is_stalled = is_stalled || report.state->has_failed_fetch;
      }
    }
    if (copies >= quorum_) return true;
    if (is_stalled && steady_clock::now() > inserted + nudge_after) {
      nudge();
      nudge_after += nudge_after / 2;
    }
    return false;
  };
  if (!monitor_.watch(shard_, inserted + patience_, has_quorum)) {
    fail(Fault::Unavailable, "fewer than {} replicas of shard {} fetched a write in time; see system.replication_queue",
         quorum_, shard_ + 1);
  }
}

void ShardWriter::insert(std::span<const Insert> inserts, const Parameters& settings) {
  const Instant deadline = steady_clock::now() + patience_;
  std::vector<Client*> failed;
  for (Report taker = choose_taker(failed);;) {
    const auto send = [&](std::string_view Insert::* rows) {
      side_by_side(inserts.size(), [&](size_t each) {
        taker.client->insert(inserts[each].table, settings, inserts[each].*rows, taker.fell_silent);
      });
    };
    try {
      std::this_thread::sleep_for((std::clamp(taker.state->most_parts, kFewParts, kMostParts) - kFewParts) *
                                  kPausePerPart);
      send(&Insert::rows);
      // After a failed fetch, as of a part that only a dead server has, 18.16 rests for 10 seconds or until the next
      // insert. A row that is sent again wakes it, and changes nothing.
      if (quorum_ > 1) wait_for_copies(taker, [&] { send(&Insert::first_row); });
      return;
    } catch (const Error&) {
      failed.push_back(taker.client);
      {
        const std::lock_guard guard(mutex_);
        shunned_until_[taker.client] = steady_clock::now() + kShunning;
      }
      if (steady_clock::now() > deadline) throw;
      taker = choose_taker(failed);
      if (std::ranges::count(failed, taker.client) != 0) throw;
    }
  }
}

}  // namespace weft::clickhouse
