#include "query/pipeline/whole_times.hpp"

#include <algorithm>
#include <utility>

namespace weft {
namespace {

TimeRange times_of(const Chunk& chunk) {
  const auto [first, last] = std::ranges::minmax(chunk.times);
  return {first, last};
}

/// Moves the rows of `from` that have `time` into `into`.
void move_rows(Chunk& from, Time time, Chunk& into) {
  Buffer<uint8_t> flags(from.size());
  std::ranges::transform(from.times, flags.begin(), [&](Time each) { return each == time; });
  std::vector<Chunk> both;
  both.push_back(std::move(into));
  both.emplace_back(from).keep_rows(flags);
  into = merge_chunks(std::move(both));
  for (uint8_t& flag : flags) flag ^= 1U;
  from.keep_rows(flags);
}

}  // namespace

std::optional<Part> WholeTimes::next() {
  std::optional<Part> part = ahead_ ? std::move(ahead_) : pull();
  ahead_.reset();
  if (!part) return part;
  const Time far_end = descending_ ? part->slice.times.first : part->slice.times.last;
  while ((ahead_ = pull()) && ahead_->slice.times.contains(far_end)) {
    move_rows(ahead_->chunk, far_end, part->chunk);
    if (ahead_->chunk.empty()) continue;
    ahead_->slice.times = times_of(ahead_->chunk);
    break;
  }
  return part;
}

std::optional<Part> WholeTimes::pull() {
  std::optional<Part> part = input_->next();
  while (part && part->chunk.empty()) part = input_->next();
  if (part) part->slice.times = times_of(part->chunk);
  return part;
}

}  // namespace weft
