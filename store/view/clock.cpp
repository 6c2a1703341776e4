#include "store/view/clock.hpp"

#include <chrono>
#include <condition_variable>

namespace weft {
namespace {

constexpr Duration kHarmlessStep = kMinute;
/// A step back of up to this is simply waited out.
constexpr Duration kHarmlessStepBack = kSecond;
constexpr Duration kProbation = kDay;
constexpr Duration kPlausibleDowntime = kDay;

class MachineClock final : public Clock {
 public:
  [[nodiscard]] Time system() const override { return system_time(); }
  [[nodiscard]] Duration steady() const override {
    return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
  }
};

}  // namespace

void Clock::sleep(Duration duration, const std::stop_token& stop) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any().wait_for(lock, stop, std::chrono::nanoseconds(duration), [] { return false; });
}

std::shared_ptr<Clock> machine_clock() { return std::make_shared<MachineClock>(); }

RetentionClock::State RetentionClock::State::read(ByteReader& in) {
  return {in.signed_varint(), in.signed_varint(), in.signed_varint(), in.signed_varint(), in.signed_varint()};
}

void RetentionClock::State::write(ByteWriter& out) const {
  for (const int64_t number : {reached, trusted, system, jump, jump_age}) out.signed_varint(number);
}

RetentionClock::RetentionClock(std::shared_ptr<Clock> clock, State before_restart)
    : clock_(std::move(clock)), state_(before_restart), steady_(clock_->steady()) {
  const Duration downtime = shifted(clock_->system(), -state_.system);
  if (downtime >= 0 && downtime <= kPlausibleDowntime) {
    // A system clock that was behind is only catching up with `trusted`.
    state_.trusted = std::max(state_.trusted, std::min(shifted(state_.trusted, downtime), clock_->system()));
  }
  advance();
}

void RetentionClock::advance() {
  const Duration passed = clock_->steady() - steady_;
  steady_ += passed;
  state_.system = clock_->system();
  state_.trusted = shifted(state_.trusted, passed);
  const Duration lead = shifted(state_.system, -state_.trusted);
  behind_for_ = lead < -kHarmlessStep ? behind_for_ + passed : 0;

  if (std::abs(lead) <= kHarmlessStep || behind_for_ >= kProbation) {
    state_.trusted = state_.system;
    state_.jump = state_.jump_age = 0;
  } else if (lead > 0) {
    state_.jump_age += passed;
    // A further jump bears the first one out, so that keeps its age. Any step back starts the probation anew.
    if (state_.jump == 0 || lead < state_.jump - kHarmlessStep) {
      state_.jump = lead;
      state_.jump_age = 0;
    } else if (state_.jump_age >= kProbation) {
      state_.trusted += std::min(state_.jump, lead);
      state_.jump = state_.system - state_.trusted;
      state_.jump_age = 0;
    }
  }
  state_.reached = std::max(state_.reached, std::min(state_.trusted, state_.system));
}

RetentionClock::State RetentionClock::state() {
  const std::lock_guard guard(mutex_);
  advance();
  return state_;
}

bool RetentionClock::is_ahead() {
  const State current = state();
  return current.reached > shifted(current.system, kHarmlessStepBack);
}

void RetentionClock::go_back(Time time) {
  const std::lock_guard guard(mutex_);
  state_.reached = time;
}

}  // namespace weft
