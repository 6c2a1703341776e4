#include "store/clickhouse/server/monitor.hpp"

#include <algorithm>

namespace weft::clickhouse {
namespace {

using namespace std::chrono_literals;

constexpr auto kInterval = 1s;
constexpr auto kFirstPause = 6ms;
constexpr auto kLongestPause = 100ms;
/// A server is taken for down when another replica has answered a question that was put this much later.
constexpr auto kSilence = 2s;
constexpr auto kFarBehind = 1min;

bool may_be_of(const Report& report, size_t shard) { return !report.place || report.place->shard == shard; }

}  // namespace

Holdings missing_from(const Report& replica, std::span<const Report> reports) {
  Holdings missing;
  for (const Report& other : reports) {
    if (other.state && other.client != replica.client)
      missing += other.state->holdings.without(replica.state->holdings);
  }
  return missing;
}

void require_running(size_t needed, size_t shard, std::span<const Report> reports, Instant began) {
  const auto is_down = [&](const Report& report) { return !report.state && report.asked >= began; };
  if (reports.size() - std::ranges::count_if(reports, is_down) >= needed) return;
  const auto down = std::ranges::find_if(reports, is_down);
  fail(Fault::Unavailable, "shard {} needs {} of its replicas: {}", shard + 1, needed,
       down == reports.end() ? "list every server in `urls`" : down->failure);
}

Monitor::Monitor(const ClickHouseOptions& options, Layout layout) : options_(options), layout_(std::move(layout)) {
  ClickHouseOptions one = options;
  for (const std::string& url : options.urls) {
    one.urls = {url};
    Server& server = servers_.emplace_back(one);
    server.report.client = &server.client;
  }
  for (Server& server : servers_)
    threads_.emplace_back([this, &server](const std::stop_token& stop) { run(server, stop); });
}

Report Monitor::ask(Server& server, const Report& last, const std::stop_token& stop) const {
  Report report{.client = &server.client, .place = last.place, .asked = steady_clock::now()};
  try {
    // After a failure, another server may stand at its address.
    if (!last.state) report.place = read_place(server.client, options_, stop);
    report.state = std::make_shared<ReplicaState>(read_replica_state(server.client, options_, stop));
  } catch (const Error& error) {
    report.failure = error.what();
  }
  return report;
}

std::string Monitor::why_not_to_count(const Server& server, const Place& place) const {
  size_t others = 0;
  for (const Server& other : servers_) {
    if (&other == &server || !other.report.state || other.report.place->shard != place.shard) continue;
    if (other.report.place == place)
      return fmt::format("it is the same server as {}; list each once in `urls`", other.url);
    ++others;
  }
  const bool fits = place.shard < layout_.shards.size() && others < layout_.shards[place.shard].replicas;
  return fits ? "" : "the cluster has grown since weftd started; restart weftd";
}

void Monitor::give_up_on_silent_peers(const Report& answer) {
  for (Server& other : servers_) {
    if (!other.report.place || other.report.place->shard != answer.place->shard) continue;
    if (!other.being_asked_since || *other.being_asked_since + kSilence > answer.asked) continue;
    if (std::exchange(other.report.state, nullptr)) ++other.report.outages;
    other.report.failure = "it has stopped answering";
    std::exchange(other.silence, {}).request_stop();
  }
}

std::vector<Report> Monitor::reports_of(size_t shard) const {
  std::vector<Report> reports;
  for (const Server& server : servers_) {
    if (may_be_of(server.report, shard)) reports.push_back(server.report);
  }
  return reports;
}

void Monitor::measure_lag(Server& server, Report& report) const {
  Holdings missing = missing_from(report, reports_of(report.place->shard));
  server.owed = server.owed.shared_with(missing);
  if (server.owed.empty()) {
    server.owed = std::move(missing);
    server.owed_since = report.asked;
  }
  report.lag = report.asked - server.owed_since;
}

void Monitor::record(Server& server, Report report) {
  if (report.state) report.failure = why_not_to_count(server, *report.place);
  if (report.failure.empty()) {
    give_up_on_silent_peers(report);
    measure_lag(server, report);
  } else {
    report.state = nullptr;
  }
  report.outages = server.report.outages + (server.report.state && !report.state ? 1 : 0);
  report.fell_silent = server.silence.get_token();
  server.report = std::move(report);
  ++report_count_;
  reported_.notify_all();
}

void Monitor::run(Server& server, const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  while (!stop.stop_requested()) {
    server.is_wanted = false;
    server.being_asked_since = steady_clock::now();
    Report report = server.report;
    lock.unlock();
    report = ask(server, report, stop);
    lock.lock();
    server.being_asked_since.reset();
    record(server, std::move(report));
    server.wanted.wait_for(lock, stop, kInterval, [&] { return server.is_wanted; });
  }
}

bool Monitor::watch(size_t shard, Instant deadline, const std::function<bool(std::span<const Report>)>& is_enough) {
  Instant next_round = steady_clock::now();
  auto pause = kFirstPause;
  std::unique_lock lock(mutex_);
  while (true) {
    const uint64_t seen = report_count_;
    const std::vector<Report> reports = reports_of(shard);
    lock.unlock();
    if (is_enough(reports)) return true;
    const Instant now = steady_clock::now();
    if (now > deadline) return false;
    lock.lock();
    if (now >= next_round) {
      for (Server& server : servers_) {
        if (!may_be_of(server.report, shard)) continue;
        server.is_wanted = true;
        server.wanted.notify_one();
      }
      next_round = now + pause;
      pause = std::min(pause + pause / 4, kLongestPause);
    }
    reported_.wait_until(lock, next_round, [&] { return report_count_ != seen; });
  }
}

std::vector<Report> Monitor::last_reports(size_t shard) const {
  const std::lock_guard guard(mutex_);
  return reports_of(shard);
}

std::vector<std::string> Monitor::problems() const {
  std::vector<std::string> all;
  const std::lock_guard guard(mutex_);
  for (const Server& server : servers_) {
    const Report& report = server.report;
    if (!report.failure.empty()) {
      all.push_back(fmt::format("the replica at {} is not in use: {}", server.url, report.failure));
    } else if (report.state && report.state->is_inactive) {
      all.push_back(
          fmt::format("the replica at {} takes no writes; unless it has just started, check that it reaches ZooKeeper",
                      server.url));
    } else if (report.state && report.lag > kFarBehind) {
      all.push_back(fmt::format("the replica at {} is {} seconds behind; see its log and system.replication_queue",
                                server.url, report.lag / 1s));
    }
  }
  return all;
}

}  // namespace weft::clickhouse
