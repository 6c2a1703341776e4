#pragma once

#include <memory>
#include <mutex>
#include <stop_token>

#include "store/disk/bytes.hpp"

namespace weft {

/// Where the store gets the time. Thread-safe.
class Clock {
 public:
  virtual ~Clock() = default;
  /// The date, which may jump.
  [[nodiscard]] virtual Time system() const = 0;
  /// Time that has really passed, from any start.
  [[nodiscard]] virtual Duration steady() const = 0;
  /// How background threads rest. Returns early if `stop` is requested.
  virtual void sleep(Duration duration, const std::stop_token& stop);
};

std::shared_ptr<Clock> machine_clock();

/// The time by which readings expire. It follows the system clock, but believes a jump ahead only once the clock has
/// stood by it for a day of running, over any number of restarts. It goes back only when told to. Thread-safe.
class RetentionClock {
 public:
  /// What to keep for the next start.
  struct State {
    Time reached = 0;       ///< What `now` gave.
    Time trusted = 0;       ///< The latest that the date is believed to be.
    Time system = 0;        ///< As last seen.
    Duration jump = 0;      ///< How far ahead of `trusted` the system clock claims to be, if that is on probation.
    Duration jump_age = 0;  ///< For how long it has claimed so.

    static State at(Time time) { return {time, time, time}; }
    static State read(ByteReader& in);
    void write(ByteWriter& out) const;
  };

  RetentionClock(std::shared_ptr<Clock> clock, State before_restart);

  [[nodiscard]] Time now() { return state().reached; }
  [[nodiscard]] State state();
  /// Whether the system clock has been set back, so that `now` is ahead of it.
  [[nodiscard]] bool is_ahead();
  /// Has `now` follow the system clock again, from `time`. What has expired must first be hidden by other means.
  void go_back(Time time);

 private:
  void advance();

  std::shared_ptr<Clock> clock_;
  std::mutex mutex_;
  State state_;
  Duration steady_;          ///< As of `state_`.
  Duration behind_for_ = 0;  ///< How long the system clock has been behind `trusted`.
};

}  // namespace weft
