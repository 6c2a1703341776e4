#pragma once

#include <array>
#include <chrono>
#include <cstdint>
#include <mutex>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "daemon/services/input.hpp"

namespace weft {

/// The writes that were turned away or lost through no fault of their own, for /health and /metrics. Thread-safe.
class RefusedWrites {
 public:
  using Clock = std::chrono::steady_clock;

  /// Long enough to bridge the gaps between a sender's retries.
  static constexpr std::chrono::seconds kRecent{10};

  /// Also logs the first after a quiet while.
  void add(Input input, std::string_view cause, uint64_t count = 1, Clock::time_point now = Clock::now());
  [[nodiscard]] uint64_t count(Input input) const;
  /// The latest cause of each input that has had one within `kRecent`.
  [[nodiscard]] std::vector<std::pair<Input, std::string>> recent(Clock::time_point now = Clock::now()) const;

 private:
  struct Tally {
    uint64_t count = 0;
    Clock::time_point recent_until = Clock::time_point::min();
    std::string cause;
  };

  mutable std::mutex mutex_;
  std::array<Tally, kInputNames.size()> tallies_;
};

}  // namespace weft
