#pragma once

#include <chrono>
#include <stop_token>

namespace weft {

/// While it lives, says how long a `Reservation::resize` on this thread waits for room. One to a thread at a time.
class MemoryWaits {
 public:
  /// No wait goes on after `stop`. Work that `can_restart` waits no longer than it has run, since giving up frees
  /// what it holds for others.
  MemoryWaits(std::stop_token stop, bool can_restart);
  MemoryWaits(const MemoryWaits&) = delete;
  MemoryWaits& operator=(const MemoryWaits&) = delete;
  ~MemoryWaits();

  [[nodiscard]] bool gave_up() const { return gave_up_; }

 private:
  friend class Reservation;
  bool give_up_after(std::chrono::steady_clock::duration waited);

  std::stop_token stop_;
  bool can_restart_;
  std::chrono::steady_clock::time_point start_;
  bool gave_up_ = false;
};

}  // namespace weft
