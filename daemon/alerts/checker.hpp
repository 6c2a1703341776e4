#pragma once

#include <functional>
#include <map>
#include <optional>
#include <span>
#include <stop_token>
#include <vector>

#include "daemon/alerts/ledger.hpp"
#include "daemon/alerts/silence.hpp"
#include "daemon/services/services.hpp"

namespace weft::alerting {

/// Brings the states of a set of rules up to date with the store. A table that cannot be read holds up only its own
/// rules, which then catch up. For one thread.
class Checker {
 public:
  /// The ledger has adopted `rules`. The first check goes over all that they may not have seen.
  Checker(std::span<const Rule> rules, Ledger& ledger, Store& store, Services& services, Time started);

  /// For a time in which the process did not run, or over which the clock jumped.
  void note_outage(TimeRange outage);
  void check(const std::stop_token& stop);

 private:
  struct Failure {
    std::string cause;
    Time at;
  };

  /// Runs `work` unless it failed only just now, and returns whether it worked.
  template <typename Key>
  bool attempt(std::map<Key, Failure>& failures, const Key& key, const std::function<void()>& work) const;
  void read_again(Time first);
  void check_writes(const TableName& table, const RecentWrites::OfTable& writes);
  void check_sensors(const TableName& table, const std::shared_ptr<const TableView>& view,
                     const SensorSelector& selector, TimeRange times);
  void put_off_future(const TableName& table, const RecentWrites::OfTable& writes);
  void advance(const Rule& rule);
  void fire_held(const Rule& rule);
  void tidy(const Rule& rule);

  std::span<const Rule> rules_;
  Ledger& ledger_;
  Store& store_;
  Services& services_;
  Time started_;  ///< When the daemon began to listen.
  std::multimap<TableName, const Rule*> by_table_;
  std::map<const Rule*, SilenceWatch> silences_;
  std::map<TableName, Failure> unread_;  ///< Tables with writes that could not be judged.
  std::map<const Rule*, Failure> stuck_;
  Resources resources_;    ///< Of this check.
  bool has_news_ = false;  ///< Whether anything was written since progress was saved.
  Time saved_at_ = 0;
  Time tidied_at_ = 0;
  Time polled_at_;
};

}  // namespace weft::alerting
