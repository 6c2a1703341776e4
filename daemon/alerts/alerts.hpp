#pragma once

#include <condition_variable>
#include <memory>
#include <mutex>
#include <stop_token>
#include <string>
#include <thread>
#include <vector>

#include "daemon/alerts/ledger.hpp"
#include "daemon/services/services.hpp"

namespace weft::alerting {

/// The `[alerts]` and `[notify]` tables of the settings, parsed, each in order of name.
struct AlertSetup {
  /// Throws Fault::Invalid, naming the line.
  explicit AlertSetup(const Settings& settings);

  std::vector<Rule> rules;
  std::vector<Receiver> receivers;
};

/// Checks the rules on one thread, and delivers notices on one for each receiver. With neither, it runs nothing.
/// One thread starts and stops it; the const calls are for any.
class Alerts {
 public:
  Alerts(Store& store, Services& services);
  ~Alerts() { stop(); }

  /// Takes up the rules and receivers of `settings`, in place of any before. Those that keep their names keep their
  /// states and notices.
  void start(const Settings& settings);
  /// Gives deliveries that are under way a moment to end, so that they are not repeated.
  void stop();

  [[nodiscard]] std::shared_ptr<const AlertSetup> setup() const;
  [[nodiscard]] const Ledger& ledger() const { return ledger_; }
  /// These two never block on the disk.
  [[nodiscard]] std::vector<std::string> problems() const;
  [[nodiscard]] std::vector<StoreMetric> metrics() const;

 private:
  void check_until(const std::stop_token& stop, const AlertSetup& setup);
  void deliver_until(const std::stop_token& stop, const Receiver& receiver);

  Store& store_;
  Services& services_;
  Ledger ledger_;
  Time started_ = system_time();

  mutable std::mutex mutex_;
  std::condition_variable_any changed_;
  std::shared_ptr<const AlertSetup> setup_;
  bool has_checked_ = false;
  size_t delivering_ = 0;  ///< Threads that have not ended.
  std::stop_source abort_;
  std::vector<std::jthread> threads_;
};

}  // namespace weft::alerting
