#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "daemon/services/input.hpp"
#include "daemon/services/recent_rejects.hpp"
#include "daemon/services/refused_writes.hpp"
#include "ingest/report.hpp"
#include "store/model/time.hpp"

namespace weft {

/// What the daemon has done since it started, for /metrics and /v1/rejects. Thread-safe.
class Activity {
 public:
  using Counter = std::atomic<uint64_t>;
  struct InputCounters {
    Counter received_bytes;
    Counter accepted_readings;
    Counter accepted_cells;
    Counter rejected_readings;
    Counter skipped_cells;
  };

  InputCounters& of(Input input) { return inputs[static_cast<size_t>(input)]; }
  /// Counts the refusals of one request or message, and keeps the first few.
  void reject(Input input, std::string_view source, const Report& report, std::string_view token = {});
  /// For one refusal.
  void reject(Input input, std::string_view source, const Refusal& refusal, std::string_view token = {});
  void reject(Input input, std::string_view source, uint64_t line, std::string_view reason) {
    reject(input, source, Refusal{line, std::string(reason)});
  }
  /// Keeps a refusal without counting it as bad input: for a write that may be sent again.
  void list(Input input, std::string_view source, const Refusal& refusal, std::string_view token);
  /// Newest first.
  [[nodiscard]] std::vector<Reject> rejects() const { return rejects_.newest_first(); }

  const Time started = system_time();
  std::array<InputCounters, kInputNames.size()> inputs;
  RefusedWrites refused_writes;
  std::array<Counter, 600> responses;  ///< By HTTP status.
  Counter connections;                 ///< Open now.
  Counter evicted_connections;
  Counter datagrams;
  Counter dropped_datagrams;
  Counter mqtt_messages;
  Counter mqtt_connections;  ///< Open now.

 private:
  RecentRejects rejects_;
};

}  // namespace weft
