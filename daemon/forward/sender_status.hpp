#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "config/forward_settings.hpp"
#include "store/model/error.hpp"
#include "store/model/names.hpp"

namespace weft::forward {

/// How sending to one destination goes, for the log, /health and /metrics. Thread-safe.
class SenderStatus {
 public:
  explicit SenderStatus(const ForwardSettings& settings) : settings_(settings) {}

  void note_failure(const Error& error);
  void note_success();
  void note_refusals(uint64_t count, const std::string& first);
  /// A table that fails alone rests for a while, so that the others go on.
  void note_failure(const TableName& table, const Error& error);
  [[nodiscard]] bool is_resting(const TableName& table) const;

  /// Appends a sentence for each.
  void add_problems(Duration lag, std::vector<std::string>& problems) const;

  std::atomic<uint64_t> readings = 0;
  std::atomic<uint64_t> refused = 0;
  std::atomic<uint64_t> sent_bytes = 0;

 private:
  using Instant = std::chrono::steady_clock::time_point;
  struct Event {
    std::string cause;
    Instant at = std::chrono::steady_clock::now();
  };

  const ForwardSettings& settings_;
  mutable std::mutex mutex_;
  std::optional<Error> failure_;
  std::optional<Event> refusal_;
  std::optional<Instant> refusal_logged_;
  std::map<TableName, Event> failed_tables_;
};

}  // namespace weft::forward
