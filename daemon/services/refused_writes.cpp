#include "daemon/services/refused_writes.hpp"

#include <spdlog/spdlog.h>

namespace weft {

void RefusedWrites::add(Input input, std::string_view cause, uint64_t count, Clock::time_point now) {
  std::unique_lock lock(mutex_);
  Tally& tally = tallies_[static_cast<size_t>(input)];
  tally.count += count;
  tally.cause = cause;
  const bool is_first = std::exchange(tally.recent_until, now + kRecent) <= now;
  lock.unlock();
  if (is_first) spdlog::warn("{} writes are being refused: {}", name_of(input), cause);
}

uint64_t RefusedWrites::count(Input input) const {
  const std::scoped_lock lock(mutex_);
  return tallies_[static_cast<size_t>(input)].count;
}

std::vector<std::pair<Input, std::string>> RefusedWrites::recent(Clock::time_point now) const {
  const std::scoped_lock lock(mutex_);
  std::vector<std::pair<Input, std::string>> causes;
  for (size_t input = 0; input < tallies_.size(); ++input) {
    if (now < tallies_[input].recent_until) causes.emplace_back(static_cast<Input>(input), tallies_[input].cause);
  }
  return causes;
}

}  // namespace weft
