#include "daemon/alerts/outbox.hpp"

#include <algorithm>
#include <iterator>
#include <ranges>
#include <string_view>
#include <utility>

namespace weft::alerting {
namespace {

using namespace std::chrono_literals;
using std::chrono::steady_clock;

/// An alert sends so many notices alone at once, and one more for each `kAloneInterval`.
constexpr int kAloneBurst = 10;
constexpr auto kAloneInterval = 6s;
constexpr int kLongestRestInWaits = 16;
constexpr std::chrono::nanoseconds kFirstRetry = 250ms;
constexpr std::chrono::nanoseconds kLongestRetry = 30s;
constexpr std::chrono::nanoseconds kLongestRetryAfter = 1h;
constexpr size_t kMostListedBytes = kMiB;

using SensorKey = std::pair<std::string_view, std::string_view>;

SensorKey key_of(const Notice& notice) { return {notice.table.table, notice.sensor}; }

size_t bytes_of(const Notice& notice) {
  constexpr size_t kNodeBytes = 64;
  return kNodeBytes + sizeof notice + notice.alert.size() + notice.table.space.size() + notice.table.table.size() +
         notice.sensor.size() + notice.column.size() + notice.reading.heap_bytes();
}

/// First come all the sensors that have fired, however often, and then those that have since resolved. So two messages
/// tell any backlog, and the last word on each sensor is right.
Message group_of(const std::map<uint64_t, Notice>& all, uint64_t last_id) {
  const auto notices = std::ranges::subrange(all.begin(), all.upper_bound(last_id)) | std::views::values;
  const bool is_firing = std::ranges::any_of(notices, &Notice::is_firing);
  std::map<SensorKey, uint64_t> told;
  for (const Notice& notice : notices) {
    if (notice.is_firing == is_firing) told[key_of(notice)] = notice.id;
  }
  Message message{.sensors = told.size()};
  size_t bytes = 0;
  for (const Notice& notice : notices) {
    const auto found = told.find(key_of(notice));
    if (found == told.end() || notice.id > found->second) continue;
    message.ids.push_back(notice.id);
    if (notice.id != found->second || bytes > kMostListedBytes) continue;
    message.listed.push_back(notice);
    bytes += bytes_of(notice);
  }
  return message;
}

}  // namespace

void Outbox::configure(Duration group_wait, size_t most_bytes) {
  const std::scoped_lock lock(mutex_);
  group_wait_ = Span(group_wait);
  most_bytes_ = most_bytes;
  std::erase_if(queues_, [](const auto& entry) { return entry.second.notices.empty(); });
  for (auto& [alert, queue] : queues_) queue.retry = {};
  retry_ = {};
}

bool Outbox::add(std::vector<Notice> notices) {
  const std::scoped_lock lock(mutex_);
  for (Notice& notice : notices) {
    memory_.force_resize(memory_.bytes() + bytes_of(notice));
    Queue& queue = queues_[notice.alert];
    const uint64_t id = notice.id;
    counts_.waiting += queue.notices.emplace(id, std::move(notice)).second ? 1 : 0;
  }
  ++changes_;
  changed_.notify_all();
  if (memory_.bytes() <= most_bytes_) return true;
  make_room();
  return false;
}

/// What says least goes first: all but each sensor's last two notices. Then the oldest of the longest queue.
void Outbox::make_room() {
  const size_t before = counts_.waiting;
  for (auto& [alert, queue] : queues_) {
    std::map<SensorKey, int> later;
    std::vector<uint64_t> repeats;
    for (const auto& [id, notice] : queue.notices | std::views::reverse) {
      if (++later[key_of(notice)] > 2) repeats.push_back(id);
    }
    erase(queue, repeats);
  }
  while (memory_.bytes() > most_bytes_ / 4 * 3) {
    Queue& longest =
        std::ranges::max_element(queues_, {}, [](const auto& entry) { return entry.second.notices.size(); })->second;
    std::vector<uint64_t> oldest;
    for (const auto& [id, notice] : longest.notices) {
      if (oldest.size() > longest.notices.size() / 8) break;
      oldest.push_back(id);
    }
    erase(longest, oldest);
  }
  counts_.dropped += before - counts_.waiting;
}

void Outbox::erase(Queue& queue, std::span<const uint64_t> ids) {
  for (const uint64_t id : ids) {
    const auto node = queue.notices.extract(id);
    if (!node) continue;
    memory_.force_resize(memory_.bytes() - bytes_of(node.mapped()));
    --counts_.waiting;
  }
}

void Outbox::remove(const std::string& alert, std::span<const uint64_t> ids) {
  const std::scoped_lock lock(mutex_);
  erase(queues_[alert], ids);
}

std::vector<Notice> Outbox::notices() const {
  const std::scoped_lock lock(mutex_);
  std::vector<Notice> all;
  all.reserve(counts_.waiting);
  for (const auto& [alert, queue] : queues_)
    std::ranges::copy(queue.notices | std::views::values, std::back_inserter(all));
  return all;
}

Outbox::Status Outbox::status() const {
  const std::scoped_lock lock(mutex_);
  Status status = counts_;
  status.problem = retry_.problem;
  for (const auto& [alert, queue] : queues_) {
    if (status.problem.empty() && !queue.notices.empty()) status.problem = queue.retry.problem;
  }
  return status;
}

std::optional<Message> Outbox::next(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  while (!stop.stop_requested()) {
    const Instant now = steady_clock::now();
    Instant soonest = now + 1h;
    Queue* oldest = nullptr;
    for (auto& [alert, queue] : queues_) {
      if (queue.notices.empty()) continue;
      const Instant due = std::max({retry_.at, queue.retry.at, queue.rests_until});
      soonest = std::min(soonest, due);
      if (due > now) continue;
      if (oldest == nullptr || queue.notices.begin()->first < oldest->notices.begin()->first) oldest = &queue;
    }
    if (oldest != nullptr) return message_from(*oldest, now);
    changed_.wait_until(lock, stop, soonest, [this, seen = changes_] { return changes_ != seen; });
  }
  return std::nullopt;
}

Message Outbox::message_from(Queue& queue, Instant now) const {
  const auto& [id, first] = *queue.notices.begin();
  if (id > queue.grouped_to) {
    const Instant all_sent = std::max(queue.busy_until, now) + std::ssize(queue.notices) * kAloneInterval;
    if (group_wait_ == Span::zero() || all_sent <= now + kAloneBurst * kAloneInterval) {
      return {.listed = {first}, .ids = {id}};
    }
    queue.grouped_to = queue.notices.rbegin()->first;
    const bool goes_on = now < queue.rests_until + queue.rest;
    queue.rest = goes_on ? std::min(2 * queue.rest, kLongestRestInWaits * group_wait_) : group_wait_;
  }
  return group_of(queue.notices, queue.grouped_to);
}

void Outbox::succeed(const Message& message) {
  const std::scoped_lock lock(mutex_);
  Queue& queue = queues_[message.listed.front().alert];
  erase(queue, message.ids);
  counts_.delivered += message.ids.size();
  retry_ = queue.retry = {};
  const Instant now = steady_clock::now();
  if (group_wait_ == Span::zero()) return;
  if (message.ids.back() > queue.grouped_to) {
    queue.busy_until = std::max(queue.busy_until, now) + kAloneInterval;
  } else if (queue.notices.empty() || queue.notices.begin()->first > queue.grouped_to) {
    queue.rests_until = now + queue.rest;
  }
}

void Outbox::fail(const Message& message, const DeliveryFailure& failure) {
  const std::scoped_lock lock(mutex_);
  ++counts_.failures;
  if (failure.is_about_message) retry_ = {};
  Retry& retry = failure.is_about_message ? queues_[message.listed.front().alert].retry : retry_;
  retry.problem = failure.reason;
  retry.pause = std::clamp(2 * retry.pause, kFirstRetry, kLongestRetry);
  retry.at = steady_clock::now() + std::clamp(Span(failure.retry_after), retry.pause, kLongestRetryAfter);
}

}  // namespace weft::alerting
