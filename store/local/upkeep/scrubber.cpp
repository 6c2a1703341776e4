#include "store/local/upkeep/scrubber.hpp"

#include "store/local/upkeep/segment_check.hpp"
#include "store/model/limits.hpp"

namespace weft {
namespace {

constexpr Duration kFirstPassDelay = 10 * kMinute;
constexpr Duration kPassInterval = 7 * kDay;
constexpr uint64_t kStepBytes = kMiB;

}  // namespace

Scrubber::Scrubber(Contents& contents) : contents_(contents), next_pass_(contents.clock().steady() + kFirstPassDelay) {}

void Scrubber::start_pass() {
  next_pass_ = contents_.clock().steady() + kPassInterval;
  waiting_.clear();
  contents_.while_unchanged([this](const Manifest& manifest) {
    for (const auto& table : manifest.tables) {
      waiting_.insert(waiting_.end(), table.second.segments.begin(), table.second.segments.end());
    }
    mend_copies(contents_.folder(), manifest);
  });
}

uint64_t Scrubber::check_next() {
  const std::shared_ptr<const Segment> segment = waiting_.back().lock();
  waiting_.pop_back();
  if (!segment) return 0;
  for (const KeyOrder order : kKeyOrders) check_copy(*segment, order);
  return segment->size_bytes();
}

void Scrubber::step() {
  if (waiting_.empty() && contents_.clock().steady() >= next_pass_) start_pass();
  owed_bytes_ -= std::min(owed_bytes_, kStepBytes);
  while (!waiting_.empty() && owed_bytes_ < kStepBytes) owed_bytes_ += check_next();
}

void Scrubber::scrub_all() {
  start_pass();
  while (!waiting_.empty()) check_next();
}

}  // namespace weft
