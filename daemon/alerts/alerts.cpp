#include "daemon/alerts/alerts.hpp"

#include <chrono>
#include <utility>

#include <pthread.h>
#include <spdlog/spdlog.h>

#include "daemon/alerts/checker.hpp"

namespace weft::alerting {
namespace {

using namespace std::chrono_literals;

constexpr auto kCheckInterval = 500ms;
/// A wait that takes longer was a suspend, or a jump of the clock.
constexpr Duration kLongestWait = 3 * kSecond;
constexpr auto kStartPatience = 2s;
constexpr auto kStopPatience = 3s;

}  // namespace

AlertSetup::AlertSetup(const Settings& settings) {
  for (const AlertSettings& alert : settings.alerts) rules.emplace_back(alert, settings.limits);
  for (const ReceiverSettings& receiver : settings.receivers) receivers.emplace_back(receiver);
}

Alerts::Alerts(Store& store, Services& services)
    : store_(store),
      services_(services),
      ledger_(services.settings.data, services.budget.queries),
      setup_(std::make_shared<AlertSetup>(Settings{})) {}

void Alerts::start(const Settings& settings) {
  const auto setup = std::make_shared<const AlertSetup>(settings);
  stop();
  ledger_.adopt(setup->rules, setup->receivers, started_);
  if (setup->rules.empty() && setup->receivers.empty()) {
    services_.recent_writes.watch({}, 0);
    services_.recent_writes.take();
    ledger_.commit();
    const std::scoped_lock lock(mutex_);
    setup_ = setup;
    return;
  }
  std::unique_lock lock(mutex_);
  setup_ = setup;
  abort_ = {};
  has_checked_ = false;
  delivering_ = setup->receivers.size();
  threads_.emplace_back([this, setup](const std::stop_token& stop) { check_until(stop, *setup); });
  for (const Receiver& receiver : setup->receivers) {
    threads_.emplace_back([this, setup, &receiver](const std::stop_token& stop) { deliver_until(stop, receiver); });
  }
  // The first check cannot tell when readings came, so an import should not start before it.
  changed_.wait_for(lock, kStartPatience, [this] { return has_checked_; });
}

void Alerts::stop() {
  for (std::jthread& thread : threads_) thread.request_stop();
  std::unique_lock lock(mutex_);
  changed_.wait_for(lock, kStopPatience, [this] { return delivering_ == 0; });
  lock.unlock();
  abort_.request_stop();
  threads_.clear();
}

void Alerts::check_until(const std::stop_token& stop, const AlertSetup& setup) {
  pthread_setname_np(pthread_self(), "weft-alerts");
  Checker checker(setup.rules, ledger_, store_, services_, started_);
  while (!stop.stop_requested()) {
    checker.check(stop);
    std::unique_lock lock(mutex_);
    if (!std::exchange(has_checked_, true)) changed_.notify_all();
    const Time before = system_time();
    changed_.wait_for(lock, stop, kCheckInterval, [] { return false; });
    if (const Time after = system_time(); after - before > kLongestWait) checker.note_outage({before, after});
  }
  ledger_.save_progress();
  ledger_.commit();
}

void Alerts::deliver_until(const std::stop_token& stop, const Receiver& receiver) {
  pthread_setname_np(pthread_self(), "weft-notify");
  const std::string& name = receiver.settings().name;
  const std::shared_ptr<Outbox> outbox = ledger_.outbox(name);
  while (const std::optional<Message> message = outbox->next(stop)) {
    if (const std::optional<DeliveryFailure> failure = receiver.send(*message, abort_.get_token())) {
      if (outbox->status().problem.empty())
        spdlog::warn("cannot notify {}, and trying again: {}", name, failure->reason);
      outbox->fail(*message, *failure);
    } else {
      ledger_.record_delivery(name, *message);
      const Notice& first = message->listed.front();
      spdlog::info("told {} that {} is {} for {}{}", name, first.alert, first.is_firing ? "firing" : "resolved",
                   in_quotes(first.sensor),
                   message->sensors > 1 ? fmt::format(" and {} more", message->sensors - 1) : "");
    }
  }
  const std::scoped_lock lock(mutex_);
  --delivering_;
  changed_.notify_all();
}

std::shared_ptr<const AlertSetup> Alerts::setup() const {
  const std::scoped_lock lock(mutex_);
  return setup_;
}

std::vector<std::string> Alerts::problems() const {
  std::vector<std::string> problems = ledger_.totals().problems;
  for (const auto& [name, status] : ledger_.receivers()) {
    if (status.problem.empty()) continue;
    problems.push_back(fmt::format("{} notices wait for {}: {}", status.waiting, in_quotes(name), status.problem));
  }
  return problems;
}

std::vector<StoreMetric> Alerts::metrics() const {
  const Ledger::Totals totals = ledger_.totals();
  Outbox::Status all;
  for (const auto& [name, status] : ledger_.receivers()) {
    all.waiting += status.waiting;
    all.delivered += status.delivered;
    all.dropped += status.dropped;
    all.failures += status.failures;
  }
  const auto metric = [](std::string_view name, std::string_view help, uint64_t value) {
    return StoreMetric{name, help, static_cast<double>(value)};
  };
  return {metric("weft_alerts_pending", "Sensors that wait out an alert's hold time.", totals.pending),
          metric("weft_alerts_firing", "Sensors that fire, counted once for each alert.", totals.firing),
          metric("weft_notices_waiting", "Notices that receivers are owed.", all.waiting),
          metric("weft_notices_delivered_total", "Notices delivered, alone or in a group.", all.delivered),
          metric("weft_notices_dropped_total", "Notices dropped because too many were waiting.", all.dropped),
          metric("weft_notice_failures_total", "Deliveries that failed, to be tried again.", all.failures)};
}

}  // namespace weft::alerting
