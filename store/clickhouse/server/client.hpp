#pragma once

#include <atomic>
#include <deque>
#include <vector>

#include "store/clickhouse/server/options.hpp"
#include "store/clickhouse/server/rows.hpp"
#include "store/model/error.hpp"
#include "store/model/parameters.hpp"

namespace weft::clickhouse {

/// Reads pass over a replica that is this far behind. It is the least that ClickHouse can tell.
constexpr std::chrono::seconds kStaleAfter{1};

/// An error that a server has answered with, so it is up.
struct Refusal : Error {
  Refusal(const std::string& message, bool busy) : Error(Fault::Unavailable, message), is_busy(busy) {}
  bool is_busy;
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

  /// `query` is what follows the word SELECT. The client must outlive the result.
  Rows select(std::string_view query, const std::stop_token& stop = {});
  /// The one UInt64 that `query` gives, or 0 if it gives no row.
  uint64_t select_number(std::string_view query, const std::stop_token& stop = {});
  /// For a statement with no result, which may take as long as `patience`.
  void execute(std::string_view statement, std::optional<std::chrono::milliseconds> patience = {});
  void insert(std::string_view table, Parameters settings, std::string_view rows);
  /// For each server, when it started, or up to a second later; nothing if it does not answer.
  std::vector<std::optional<std::chrono::steady_clock::time_point>> start_times(const std::stop_token& stop);

 private:
  struct Call {
    Parameters settings;
    std::string_view body;
    bool has_rows = false;
    std::optional<std::chrono::milliseconds> patience;
    std::stop_token stop;
  };

  static Rows ask(Peer& server, const Call& call);
  Rows ask_any(const Call& call);

  std::chrono::milliseconds timeout_;
  std::deque<Peer> servers_;
  std::atomic<size_t> preferred_ = 0;
};

}  // namespace weft::clickhouse
