#include "daemon/http/timeouts.hpp"

#include <algorithm>

namespace weft {
namespace {

using namespace std::chrono_literals;

/// While others wait for memory, a client that holds some has to move this much in each `kBriskPeriod`.
constexpr uint64_t kBriskBytes = 64 << 10;
constexpr auto kBriskPeriod = 750ms;
constexpr auto kPressureLasts = 500ms;
constexpr auto kHeartbeat = 15s;
constexpr auto kLongestClosing = 5s;
// While draining, a client that is about to send still gets its answer, which tells it to reconnect.
constexpr auto kDrainingIdle = 100ms;
constexpr auto kDrainingNew = 1s;

}  // namespace

void Timeouts::enter(Phase phase, uint64_t moved_bytes) {
  phase_ = phase;
  entered_at_ = moved_at_ = brisk_at_ = kJustNow;
  moved_bytes_ = brisk_bytes_ = moved_bytes;
}

bool Timeouts::note_progress(uint64_t moved_bytes) {
  if (moved_bytes != moved_bytes_) moved_at_ = kJustNow;
  moved_bytes_ = moved_bytes;
  if (moved_bytes - brisk_bytes_ < kBriskBytes) return false;
  brisk_at_ = kJustNow;
  brisk_bytes_ = moved_bytes;
  return true;
}

Verdict Timeouts::judge(Instant now, std::chrono::nanoseconds idle_timeout, const Pressure& pressure) {
  for (Instant* instant : {&entered_at_, &moved_at_, &brisk_at_}) *instant = std::min(*instant, now);
  const auto timed_out_after = [&](std::chrono::nanoseconds longest) {
    return now - entered_at_ >= std::min(longest, idle_timeout) ? Verdict::TimedOut : Verdict::Stay;
  };
  const auto by_pace = [&](Instant wanted_at) {
    if (now - moved_at_ >= idle_timeout) return Verdict::TimedOut;
    return now - wanted_at < kPressureLasts && now - brisk_at_ >= kBriskPeriod ? Verdict::TooSlow : Verdict::Stay;
  };
  switch (phase_) {
    case Phase::New:
      return timed_out_after(pressure.draining ? kDrainingNew : idle_timeout);
    case Phase::Idle:
      return timed_out_after(pressure.draining ? kDrainingIdle : idle_timeout);
    case Phase::Head:
      return timed_out_after(idle_timeout);
    case Phase::Closing:
      return timed_out_after(pressure.draining ? kDrainingNew : kLongestClosing);
    case Phase::Body:
      return by_pace(pressure.bodies_wanted_at);
    case Phase::Sending:
      return by_pace(pressure.queries_wanted_at);
    case Phase::Listening:
      return pressure.draining || now - entered_at_ >= kHeartbeat ? Verdict::Nudge : Verdict::Stay;
    case Phase::Working:
      break;
  }
  return Verdict::Stay;
}

}  // namespace weft
