#pragma once

#include <condition_variable>
#include <mutex>
#include <thread>

#include "store/clickhouse/server/layout.hpp"
#include "store/clickhouse/server/replica_state.hpp"

namespace weft::clickhouse {

using std::chrono::steady_clock;
using Instant = steady_clock::time_point;

/// The last that was learnt of a server.
struct Report {
  Client* client = nullptr;
  std::optional<Place> place;                 ///< Unknown until it has answered once.
  Instant asked;                              ///< The report is no older than this.
  std::shared_ptr<const ReplicaState> state;  ///< Null if it is down, or has not answered yet.
  std::string failure;
  uint64_t outages = 0;            ///< How often it has been found down after running.
  std::chrono::nanoseconds lag{};  ///< How long it has lacked something that another replica has.
  std::stop_token fell_silent;     ///< Set off if it stops answering while another replica does not.
};

/// What the others last held, and `replica` did not.
Holdings missing_from(const Report& replica, std::span<const Report> reports);
/// Throws if the reports asked for since `began` leave fewer than `needed` replicas that could be running.
void require_running(size_t needed, size_t shard, std::span<const Report> reports, Instant began);

/// Asks each server of a cluster for its state, every second and on demand. Each is asked by a thread of its own, so
/// that one which hangs holds up nothing. Thread-safe.
class Monitor {
 public:
  Monitor(const ClickHouseOptions& options, Layout layout);

  /// Has a shard's servers asked again and again, and calls `is_enough` with their reports, at once and after each new
  /// one. False if `deadline` came first. Servers whose place is unknown count for every shard.
  bool watch(size_t shard, Instant deadline, const std::function<bool(std::span<const Report>)>& is_enough);
  [[nodiscard]] std::vector<Report> last_reports(size_t shard) const;
  [[nodiscard]] std::vector<std::string> problems() const;
  [[nodiscard]] const ClickHouseOptions& options() const { return options_; }

 private:
  struct Server {
    explicit Server(const ClickHouseOptions& options) : url(options.urls[0]), client(options) {}

    std::string url;
    Client client;
    Report report;
    bool is_wanted = true;
    std::optional<Instant> being_asked_since;
    Holdings owed;  ///< What it has lacked ever since `owed_since`.
    Instant owed_since;
    std::stop_source silence;
    std::condition_variable_any wanted;
  };

  void run(Server& server, const std::stop_token& stop);
  [[nodiscard]] Report ask(Server& server, const Report& last, const std::stop_token& stop) const;
  /// Empty if the server may count towards a quorum.
  [[nodiscard]] std::string why_not_to_count(const Server& server, const Place& place) const;
  void give_up_on_silent_peers(const Report& answer);
  [[nodiscard]] std::vector<Report> reports_of(size_t shard) const;
  void measure_lag(Server& server, Report& report) const;
  void record(Server& server, Report report);

  ClickHouseOptions options_;
  Layout layout_;
  mutable std::mutex mutex_;
  std::condition_variable reported_;
  uint64_t report_count_ = 0;
  std::deque<Server> servers_;
  std::vector<std::jthread> threads_;
};

}  // namespace weft::clickhouse
