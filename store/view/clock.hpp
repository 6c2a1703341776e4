#pragma once

#include <memory>
#include <mutex>

#include "store/model/time.hpp"

namespace weft {

/// Where the store gets the time. Thread-safe.
class Clock {
 public:
  virtual ~Clock() = default;
  /// The date, which may jump.
  [[nodiscard]] virtual Time system() const = 0;
  /// Time that has really passed, from any start.
  [[nodiscard]] virtual Duration steady() const = 0;
};

std::shared_ptr<Clock> machine_clock();

/// The time by which readings expire. It follows the system clock, but believes a jump ahead only once the clock has
/// stood by it for a day. Thread-safe.
class RetentionClock {
 public:
  /// `last_trusted` is what `trusted` gave before the restart.
  RetentionClock(std::shared_ptr<Clock> clock, Time last_trusted);

  /// Never ahead of the system clock.
  [[nodiscard]] Time now();
  /// What to keep for the next start.
  [[nodiscard]] Time trusted();

 private:
  std::shared_ptr<Clock> clock_;
  std::mutex mutex_;
  Duration trusted_offset_;  ///< From steady time.
  Duration system_offset_;   ///< From steady time, since `system_offset_since_`.
  Duration system_offset_since_;
};

}  // namespace weft
