#pragma once

#include <atomic>
#include <deque>
#include <vector>

#include "store/clickhouse/server/options.hpp"
#include "store/clickhouse/server/rows.hpp"
#include "store/model/error.hpp"
#include "store/model/parameters.hpp"

namespace weft::clickhouse {

/// An error that a server has answered with, so it is up.
class Refusal : public Error {
 public:
  explicit Refusal(const std::string& message) : Error(Fault::Unavailable, message) {}
};

/// A failure that waiting will not mend, such as a wrong password.
class Misconfigured : public Error {
 public:
  explicit Misconfigured(const std::string& message) : Error(Fault::Unavailable, message) {}
};

/// Speaks to ClickHouse over HTTP. It stays with one server until that fails, then tries the others in turn, so every
/// statement must be safe to repeat. Thread-safe. Failures are Fault::Unavailable.
class Client {
 public:
  explicit Client(const ClickHouseOptions& options);

  /// `query` is what follows the word SELECT. The client must outlive the result. `give_up` ends only the wait for the
  /// first rows.
  Rows select(std::string_view query, const std::stop_token& stop = {}, const std::stop_token& give_up = {});
  /// The whole result as RowBinary, as an insert takes it. Throws if it has more than `most_bytes`.
  std::string select_whole(std::string_view query, size_t most_bytes, const std::stop_token& give_up);
  /// For a statement with no result, which may take as long as `patience`.
  void execute(std::string_view statement, std::optional<std::chrono::milliseconds> patience = {});
  void insert(std::string_view table, Parameters settings, std::string_view rows, const std::stop_token& give_up = {});
  /// For each server, when it started, or up to a second later; nothing if it does not answer.
  std::vector<std::optional<std::chrono::steady_clock::time_point>> start_times(const std::stop_token& stop);

 private:
  struct Call {
    Parameters settings;
    std::string_view body;
    bool has_rows = false;
    std::optional<std::chrono::milliseconds> patience;
    std::stop_token stop;
    std::stop_token give_up;
  };

  static Rows ask(Peer& server, const Call& call);
  Rows ask_any(const Call& call);

  std::chrono::milliseconds timeout_;
  std::deque<Peer> servers_;
  std::atomic<size_t> preferred_ = 0;
};

}  // namespace weft::clickhouse
