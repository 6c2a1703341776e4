#include "ingest/arrivals.hpp"

#include <atomic>

#include "ingest/text/text.hpp"

namespace weft {
namespace {

constexpr size_t kMaxRemembered = 100'000;

/// The first time from `wanted` on that nobody has been given, unless the clock was set back.
Time claim_time(Time wanted, bool is_clock) {
  static std::atomic<Time> last = 0;
  Time before = last.load();
  Time time = 0;
  do {
    time = is_clock && wanted < before - 10 * kSecond ? wanted : std::max(wanted, before + 1);
  } while (!last.compare_exchange_weak(before, time));
  return time;
}

}  // namespace

Time Arrivals::time_for(const Batch& batch, uint32_t sensor) {
  if (times_.empty()) times_.push_back(claim_time(system_time(), true));
  if (used_.size() > kMaxRemembered || times_.size() > kMaxRemembered) {
    // Forgetting is safe on a time that nothing has used.
    times_.assign(1, claim_time(times_.back() + 1, false));
    used_.clear();
  }
  const Batch::Name& name = batch.sensors()[sensor];
  const uint64_t seed = hash_text(batch.name_text(name), hash_text(batch.tables()[name.table].table));
  uint32_t step = 0;
  cells_.resize(batch.open_fields().size());
  for (size_t i = 0; const Field field : batch.open_fields()) {
    const uint64_t cell = cells_[i++] = hash_text(batch.name_text(batch.columns()[field.column()]), seed);
    if (const auto found = used_.find(cell); found != used_.end()) step = std::max(step, found->second);
  }
  for (const uint64_t cell : cells_) used_[cell] = step + 1;
  if (step == times_.size()) times_.push_back(claim_time(times_.back() + 1, false));
  return times_[step];
}

}  // namespace weft
