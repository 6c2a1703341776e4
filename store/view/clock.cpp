#include "store/view/clock.hpp"

#include <cstdlib>

namespace weft {
namespace {

constexpr Duration kHarmlessStep = kMinute;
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

std::shared_ptr<Clock> machine_clock() { return std::make_shared<MachineClock>(); }

RetentionClock::RetentionClock(std::shared_ptr<Clock> clock, Time last_trusted)
    : clock_(std::move(clock)), system_offset_since_(clock_->steady()) {
  const Time system = clock_->system();
  const bool plausible = TimeRange{last_trusted, shifted(last_trusted, kPlausibleDowntime)}.contains(system);
  system_offset_ = system - system_offset_since_;
  trusted_offset_ = (plausible ? system : last_trusted) - system_offset_since_;
}

Time RetentionClock::trusted() {
  const std::lock_guard guard(mutex_);
  const Duration steady = clock_->steady();
  const Duration offset = clock_->system() - steady;
  if (std::abs(offset - system_offset_) > kHarmlessStep) system_offset_since_ = steady;
  system_offset_ = offset;
  if (std::abs(offset - trusted_offset_) <= kHarmlessStep || steady - system_offset_since_ >= kProbation) {
    trusted_offset_ = offset;
  }
  return steady + trusted_offset_;
}

Time RetentionClock::now() { return std::min(trusted(), clock_->system()); }

}  // namespace weft
