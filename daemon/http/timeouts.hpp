#pragma once

#include <chrono>
#include <cstdint>

namespace weft {

using Instant = std::chrono::steady_clock::time_point;

/// What a connection is waiting for.
enum class Phase {
  New,        ///< Its first request.
  Idle,       ///< Another request.
  Head,       ///< The rest of a request's head.
  Body,       ///< The rest of a body.
  Working,    ///< The daemon.
  Sending,    ///< Its client to read.
  Listening,  ///< Something to send on a live stream.
  Closing,    ///< Its client to close.
};

/// Why slow clients might have to go.
struct Pressure {
  Instant bodies_wanted_at;
  Instant queries_wanted_at;
  bool draining;
};

enum class Verdict {
  Stay,
  TimedOut,
  TooSlow,  ///< It holds memory that others are waiting for.
  Nudge,    ///< Its live stream should send something, or end.
};

/// Decides how long one connection may keep the daemon waiting. It reads no clock: what happened between two
/// judgements is dated at the later one, so a busy connection pays nothing for it.
class Timeouts {
 public:
  [[nodiscard]] Phase phase() const { return phase_; }
  void enter(Phase phase, uint64_t moved_bytes);
  /// Returns whether `moved_bytes`, the connection's running count, shows a brisk pace.
  bool note_progress(uint64_t moved_bytes);

  Verdict judge(Instant now, std::chrono::nanoseconds idle_timeout, const Pressure& pressure);

 private:
  static constexpr Instant kJustNow = Instant::max();

  Phase phase_ = Phase::New;
  Instant entered_at_ = kJustNow;
  Instant moved_at_ = kJustNow;
  Instant brisk_at_ = kJustNow;
  uint64_t moved_bytes_ = 0;
  uint64_t brisk_bytes_ = 0;
};

}  // namespace weft
