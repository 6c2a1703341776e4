#include "daemon/alerts/checker.hpp"

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <set>
#include <utility>

#include <spdlog/spdlog.h>

#include "daemon/alerts/thresholds.hpp"
#include "store/upkeep/scheduler.hpp"

namespace weft::alerting {
namespace {

constexpr size_t kSensorsAtOnce = 8192;
constexpr Duration kRetryPause = 5 * kSecond;
constexpr Duration kSaveInterval = kMinute;
constexpr Duration kTidyInterval = 30 * kSecond;
/// Time for brokers and senders to deliver what they kept while the daemon was off.
constexpr Duration kCatchUpTime = kMinute;
/// Other daemons write to a cluster too, which only reading it tells.
constexpr Duration kClusterPollInterval = 10 * kSecond;
constexpr Duration kClusterDelay = kMinute;

/// Restarts the interval if so. A clock that is set back ends it too.
bool has_passed(Duration interval, Time& since, Time now) {
  if (std::abs(now - since) < interval) return false;
  since = now;
  return true;
}

}  // namespace

Checker::Checker(std::span<const Rule> rules, Ledger& ledger, Store& store, Services& services, Time started)
    : rules_(rules),
      ledger_(ledger),
      store_(store),
      services_(services),
      started_(started),
      resources_{&services.budget.queries, services.settings.limits, system_time()},
      polled_at_(resources_.now) {
  std::set<TableName> tables;
  Duration max_age = 0;
  for (const Rule& rule : rules) {
    by_table_.emplace(rule.selectors().table, &rule);
    tables.insert(rule.selectors().table);
    max_age = std::max(max_age, rule.max_age());
    if (!rule.is_on_silence()) continue;
    SilenceWatch& watch = silences_.try_emplace(&rule, rule, ledger).first->second;
    watch.note_outage({ledger.progress_of(rule).checked_at, started});
  }
  services.recent_writes.watch(std::move(tables), max_age);
  read_again(kMinTime);
}

void Checker::note_outage(TimeRange outage) {
  for (auto& [rule, watch] : silences_) watch.note_outage(outage);
}

void Checker::read_again(Time first) {
  for (const auto& [table, rule] : by_table_) {
    services_.recent_writes.put_back(table, {.of_every_sensor = {first, resources_.now + kClockSkew}});
  }
}

template <typename Key>
bool Checker::attempt(std::map<Key, Failure>& failures, const Key& key, const std::function<void()>& work) const {
  const auto old = failures.find(key);
  if (old != failures.end() && !has_passed(kRetryPause, old->second.at, resources_.now)) return false;
  const std::optional<Error> failure = failure_of(work);
  if (!failure) {
    if (old != failures.end()) failures.erase(old);
    return true;
  }
  if (old == failures.end() && !resources_.stop.stop_requested()) {
    spdlog::warn("alerts cannot be checked, and will be tried again: {}", failure->what());
  }
  failures[key] = {failure->what(), resources_.now};
  return false;
}

void Checker::check(const std::stop_token& stop) {
  const Time now = resources_.now = system_time();
  resources_.stop = stop;
  const PoolUser user(*resources_.memory);
  if (const Time before = polled_at_;
      services_.settings.store.clickhouse && has_passed(kClusterPollInterval, polled_at_, now)) {
    read_again(before - kClusterDelay);
  }
  has_news_ = services_.recent_writes.take_activity() || has_news_;
  for (const auto& entry : services_.recent_writes.take()) {
    const auto& [table, writes] = entry;
    if (attempt(unread_, table, [&] { check_writes(entry.first, entry.second); })) {
      put_off_future(table, writes);
    } else {
      services_.recent_writes.put_back(table, writes);
    }
  }
  const bool tidies = has_passed(kTidyInterval, tidied_at_, now);
  for (const Rule& rule : rules_) {
    const auto unread = std::ranges::find_if(unread_, [&](const auto& entry) { return rule.covers(entry.first); });
    if (unread != unread_.end()) {
      ledger_.set_problem(rule, unread->second.cause);
      continue;
    }
    const bool worked = attempt(stuck_, &rule, [&] {
      if (tidies) tidy(rule);
      advance(rule);
    });
    ledger_.set_problem(rule, worked ? "" : stuck_.at(&rule).cause);
  }
  // Without news, a restart has nothing more to go over, so an idle daemon need write nothing.
  if (has_news_ && has_passed(kSaveInterval, saved_at_, now)) {
    ledger_.save_progress();
    has_news_ = false;
  }
  ledger_.commit();
}

void Checker::check_writes(const TableName& table, const RecentWrites::OfTable& writes) {
  if (table.table == kEveryTable) {
    for (const TableName& each : tables_named(store_, table)) {
      if (each.table != kEveryTable) check_writes(each, writes);
    }
    return;
  }
  // Sensors are read in groups of like delay, so that one slow clock does not have all the others read again.
  std::map<int, std::pair<SensorSelector, TimeRange>> by_delay;
  const Time last = resources_.now + kClockSkew;
  for (const auto& [sensor, times] : writes.sensors) {
    // A sensor's readings are judged in order, so from the earlier of two starts.
    if (times.first > last || times.first >= writes.of_every_sensor.first) continue;
    const uint64_t delay_seconds = std::max<Duration>(resources_.now - times.first, 0) / kSecond;
    auto& [selector, all_times] = by_delay[static_cast<int>(std::bit_width(delay_seconds / 4)) / 2];
    all_times = {selector.ids.empty() ? times.first : std::min(all_times.first, times.first), last};
    selector.ids.push_back(sensor);
  }
  if (by_delay.empty() && writes.of_every_sensor.first > last) return;
  const std::shared_ptr<const TableView> view = find_table(store_, table);
  if (!view) return;
  for (const auto& [delay, group] : by_delay) check_sensors(table, view, group.first, group.second);
  if (writes.of_every_sensor.first <= last) check_sensors(table, view, {}, {writes.of_every_sensor.first, last});
}

void Checker::check_sensors(const TableName& table, const std::shared_ptr<const TableView>& view,
                            const SensorSelector& selector, TimeRange times) {
  std::vector<const Rule*> rules;
  for (const TableName& name : {table, TableName{table.space, std::string(kEveryTable)}}) {
    for (auto [each, end] = by_table_.equal_range(name); each != end; ++each) rules.push_back(each->second);
  }
  const std::vector<SensorId> sensors = view->sensors(selector);
  for (size_t first = 0; first < sensors.size(); first += kSensorsAtOnce) {
    SensorBatch batch(table, view, std::span(sensors).subspan(first, std::min(kSensorsAtOnce, sensors.size() - first)));
    const bool has_readings = judge_thresholds(rules, batch, times, ledger_, resources_);
    if (has_readings && services_.settings.store.clickhouse) has_news_ = true;  // They may be another daemon's.
    for (const Rule* rule : rules) {
      if (rule->is_on_silence()) silences_.at(rule).hear(batch, times.first, resources_);
    }
  }
}

void Checker::put_off_future(const TableName& table, const RecentWrites::OfTable& writes) {
  const TimeRange future{resources_.now + kClockSkew + 1, kMaxTime};
  RecentWrites::OfTable later;
  if (writes.of_every_sensor.overlaps(future)) later.of_every_sensor = writes.of_every_sensor.intersection(future);
  for (const auto& [sensor, times] : writes.sensors) {
    if (times.overlaps(future)) later.sensors.emplace(sensor, times.intersection(future));
  }
  if (!later.sensors.empty() || !later.of_every_sensor.empty()) services_.recent_writes.put_back(table, later);
}

void Checker::advance(const Rule& rule) {
  const Time now = resources_.now;
  Progress& progress = ledger_.progress_of(rule);
  if (rule.is_on_silence()) {
    SilenceWatch& watch = silences_.at(&rule);
    watch.check(store_, resources_);
    if (watch.has_listened(now)) fire_held(rule);
  } else {
    // It goes back only with the clock, since the states that kept older readings from counting twice are gone.
    progress.horizon = std::max(progress.horizon > now ? kMinTime : progress.horizon, now - rule.max_age());
    if (std::abs(now - started_) >= std::min(rule.settings.hold, kCatchUpTime)) fire_held(rule);
  }
  progress.checked_at = now;
}

void Checker::fire_held(const Rule& rule) {
  const RuleState& state = ledger_.state_of(rule);
  if (state.pending == 0) return;
  for (const auto& [table, sensors] : state.tables) {
    for (const auto& [sensor, own] : sensors) {
      if (own.phase != Phase::Pending || resources_.now - own.noticed < rule.settings.hold) continue;
      ledger_.change(rule, table, sensor, {Phase::Firing, own.since, own.noticed, own.latest});
    }
  }
}

/// Forgets sensors that are gone or no longer selected, and mends times that a clock set back has left in the future.
void Checker::tidy(const Rule& rule) {
  ledger_.expire(rule);
  const Time now = resources_.now;
  std::map<TableName, std::vector<std::string>> known;
  for (const auto& [table, sensors] : ledger_.state_of(rule).tables) {
    for (const auto& [sensor, own] : sensors) {
      known[table].push_back(sensor);
      if (own.noticed > now)
        ledger_.change(rule, table, sensor, {own.phase, std::min(own.since, now), now, own.latest});
    }
  }
  for (const auto& [table, names] : known) {
    const auto view = rule.covers(table) ? find_table(store_, table) : nullptr;
    const std::vector<SensorId> present = view ? view->sensors({.ids = names}) : std::vector<SensorId>{};
    SensorBatch batch(table, view, present);
    std::vector<std::string_view> kept;
    for (const uint32_t position : batch.selected_by(rule)) kept.push_back(batch.names()[position]);
    for (const std::string_view name : names) {
      if (!std::ranges::binary_search(kept, name)) ledger_.forget(rule, table, name);
    }
  }
}

}  // namespace weft::alerting
