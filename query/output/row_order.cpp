#include "query/output/row_order.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

namespace weft {
namespace {

constexpr unsigned kMaxDigitBits = 12;

/// Counts each time in units from `first`, unless one is not a whole number of them. Coarse keys sort in fewer passes.
template <uint64_t kUnit>
bool count_units(const Buffer<Time>& times, Time first, Buffer<uint64_t>& keys) {
  for (size_t row = 0; row < times.size(); ++row) {
    const uint64_t since = static_cast<uint64_t>(times[row]) - static_cast<uint64_t>(first);
    keys[row] = since / kUnit;
    if (since % kUnit != 0) return false;
  }
  return true;
}

/// A stable radix sort.
void sort_by_keys(Buffer<uint32_t>& rows, const Buffer<uint64_t>& keys) {
  const auto key_bits = static_cast<unsigned>(std::bit_width(*std::ranges::max_element(keys)));
  const unsigned widest = std::min(kMaxDigitBits, static_cast<unsigned>(std::bit_width(rows.size())));
  const unsigned passes = (key_bits + widest - 1) / widest;
  const unsigned digit_bits = (key_bits + passes - 1) / passes;
  const uint64_t mask = (uint64_t{1} << digit_bits) - 1;
  Buffer<uint32_t> sorted(rows.size());
  for (unsigned shift = 0; shift < key_bits; shift += digit_bits) {
    std::vector<uint32_t> places(mask + 1);
    for (const uint64_t key : keys) ++places[key >> shift & mask];
    std::exclusive_scan(places.begin(), places.end(), places.begin(), 0U);
    for (const uint32_t row : rows) sorted[places[keys[row] >> shift & mask]++] = row;
    rows.swap(sorted);
  }
}

/// Whether every sensor has the first one's `count` times, as after a fill.
bool is_grid(const Chunk& chunk, size_t count) {
  return chunk.size() % count == 0 && std::equal(chunk.times.begin() + count, chunk.times.end(), chunk.times.begin());
}

}  // namespace

Buffer<uint32_t> rows_in_order(const Chunk& chunk, KeyOrder order) {
  Buffer<uint32_t> rows(chunk.size());
  std::iota(rows.begin(), rows.end(), 0U);
  if (order == KeyOrder::BySensor || chunk.empty()) return rows;
  if (const size_t times = chunk.end_of_sensor(0); is_grid(chunk, times)) {
    uint32_t* next = rows.data();
    for (size_t time = 0; time < times; ++time) {
      for (size_t row = time; row < chunk.size(); row += times) *next++ = row;
    }
    return rows;
  }
  if (std::ranges::is_sorted(chunk.times)) return rows;

  const Time first = std::ranges::min(chunk.times);
  Buffer<uint64_t> keys(chunk.size());
  if (!count_units<kSecond>(chunk.times, first, keys) && !count_units<kMillisecond>(chunk.times, first, keys)) {
    count_units<1>(chunk.times, first, keys);
  }
  sort_by_keys(rows, keys);
  return rows;
}

}  // namespace weft
