#include "daemon/forward/forwarding.hpp"

#include <algorithm>
#include <utility>

#include <spdlog/spdlog.h>

#include "daemon/forward/recording_store.hpp"
#include "daemon/forward/sender.hpp"

namespace weft::forward {

Forwarding::Forwarding(Store& store, const Settings& settings, MemoryBudget& budget) : store_(store) {
  JournalFile file(posix_file_system(), settings.data);
  if (settings.forward.empty()) {
    // It would not know of this run's writes, should forwarding be turned on again.
    if (!settings.is_read_only) file.remove();
    return;
  }
  journal_ = std::make_unique<Journal>(store, std::move(file), settings.forward, budget);
  for (ForwardQueue& queue : journal_->queues()) {
    spdlog::info("forwarding to {}", queue.settings.url);
    const auto url = Url::parse(queue.settings.url);
    if (url && !url->tls && !url->is_loopback() && !queue.settings.token.empty()) {
      spdlog::warn("the token for {} will cross the network in the clear; use https", queue.settings.url);
    }
    senders_.push_back(std::make_unique<Sender>(store, *journal_, queue, budget));
  }
}

Forwarding::~Forwarding() = default;

std::shared_ptr<Store> Forwarding::store_for(Via via) {
  if (!journal_) return {std::shared_ptr<void>(), &store_};
  return recording_store(store_, *journal_, std::move(via));
}

DaemonId Forwarding::daemon() const { return journal_ ? journal_->daemon() : 0; }

std::vector<std::string> Forwarding::problems() const {
  std::vector<std::string> problems;
  if (!journal_) return problems;
  if (const auto problem = journal_->problem()) problems.push_back(*problem);
  for (const auto& sender : senders_) sender->status().add_problems(sender->lag(), problems);
  return problems;
}

void Forwarding::add_metrics(std::vector<StoreMetric>& metrics) const {
  if (!journal_) return;
  const auto total = [this](const std::atomic<uint64_t> SenderStatus::* counter) {
    double sum = 0;
    for (const auto& sender : senders_) sum += static_cast<double>(sender->status().*counter);
    return sum;
  };
  Duration lag = 0;
  for (const auto& sender : senders_) lag = std::max(lag, sender->lag());
  metrics.push_back({"weft_forward_lag_seconds", "The age of the oldest arrival that is still to be forwarded.",
                     static_cast<double>(lag) / kSecond});
  metrics.push_back(
      {"weft_forward_readings_total", "Readings that a destination has stored.", total(&SenderStatus::readings)});
  metrics.push_back({"weft_forward_refused_total", "Readings and labels that a destination has refused.",
                     total(&SenderStatus::refused)});
  metrics.push_back({"weft_forward_sent_bytes_total", "Bytes of the messages that were delivered.",
                     total(&SenderStatus::sent_bytes)});
}

}  // namespace weft::forward
