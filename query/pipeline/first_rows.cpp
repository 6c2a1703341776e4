#include "query/pipeline/first_rows.hpp"

#include <algorithm>
#include <utility>

namespace weft {
namespace {

/// `count` is from one up to the chunk's size.
Buffer<uint8_t> flag_first_rows(const Chunk& chunk, size_t count, KeyOrder order, bool descending) {
  Buffer<uint8_t> flags(chunk.size(), 0);
  if (order == KeyOrder::BySensor) {
    std::fill_n(descending ? flags.end() - count : flags.begin(), count, 1);
    return flags;
  }
  Buffer<Time> times = chunk.times;
  const auto last = descending ? times.end() - count : times.begin() + count - 1;
  std::ranges::nth_element(times, last);
  const TimeRange kept = descending ? TimeRange{.first = *last} : TimeRange{.last = *last};
  std::ranges::transform(chunk.times, flags.begin(), [&](Time time) { return kept.contains(time); });
  return flags;
}

}  // namespace

void keep_first_rows(Chunk& chunk, size_t count, KeyOrder order, bool descending) {
  if (count < chunk.size()) chunk.keep_rows(flag_first_rows(chunk, count, order, descending));
}

Chunk take_first_rows(Chunk& chunk, size_t count, KeyOrder order, bool descending) {
  if (count >= chunk.size()) return std::exchange(chunk, {});
  Buffer<uint8_t> flags = flag_first_rows(chunk, count, order, descending);
  Chunk first = chunk;
  first.keep_rows(flags);
  for (uint8_t& flag : flags) flag ^= 1U;
  chunk.keep_rows(flags);
  return first;
}

}  // namespace weft
