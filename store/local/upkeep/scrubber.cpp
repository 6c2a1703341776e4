#include "store/local/upkeep/scrubber.hpp"

#include "store/local/segment/segment_check.hpp"
#include "store/model/limits.hpp"

namespace weft {
namespace {

constexpr Duration kFirstPassDelay = 10 * kMinute;
constexpr Duration kPassInterval = 7 * kDay;
constexpr uint64_t kStepBytes = kMiB;

}  // namespace

Scrubber::Scrubber(StoreState& state, const Clock& clock)
    : state_(state), clock_(clock), next_pass_(clock.steady() + kFirstPassDelay) {}

void Scrubber::start_pass() {
  next_pass_ = clock_.steady() + kPassInterval;
  waiting_.clear();
  for (const auto manifest = state_.manifest(); const auto& table : manifest->tables) {
    waiting_.insert(waiting_.end(), table.second->segments.begin(), table.second->segments.end());
  }
  are_copies_due_ = true;
}

void Scrubber::mend_copies(Scheduler::Pass& pass) {
  if (are_copies_due_ && pass.run("mending the manifest and the catalog", [this] { state_.mend_copies(); })) {
    are_copies_due_ = false;
  }
}

uint64_t Scrubber::check_next() {
  const std::shared_ptr<const Segment> segment = waiting_.back().lock();
  waiting_.pop_back();
  if (!segment) return 0;
  for (const KeyOrder order : kKeyOrders) check_copy(*segment, order);
  return segment->size_bytes();
}

void Scrubber::run(Scheduler::Pass& pass) {
  if (pass.is_forced() || (waiting_.empty() && clock_.steady() >= next_pass_)) start_pass();
  mend_copies(pass);
  if (waiting_.empty()) return;
  pass.run("looking for damage", [&] {
    owed_bytes_ -= std::min(owed_bytes_, kStepBytes);
    while (!waiting_.empty() && (pass.is_forced() || owed_bytes_ < kStepBytes)) owed_bytes_ += check_next();
    if (waiting_.empty()) owed_bytes_ = 0;
  });
}

}  // namespace weft
