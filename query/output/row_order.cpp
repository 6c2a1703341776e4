#include "query/output/row_order.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

namespace weft {
namespace {

constexpr unsigned kMaxDigitBits = 12;

/// A key in the upper half, and a row in the lower.
using KeyedRow = uint64_t;

/// One stable pass of a radix sort.
void sort_by_digit(Buffer<KeyedRow>& rows, unsigned shift, unsigned bits) {
  const auto digit = [shift, mask = (uint64_t{1} << bits) - 1](KeyedRow row) { return row >> (32 + shift) & mask; };
  std::vector<uint32_t> places(size_t{1} << bits);
  for (const KeyedRow row : rows) ++places[digit(row)];
  std::exclusive_scan(places.begin(), places.end(), places.begin(), 0U);
  Buffer<KeyedRow> sorted(rows.size());
  for (const KeyedRow row : rows) sorted[places[digit(row)]++] = row;
  rows.swap(sorted);
}

/// Sorts by the highest two digits of the times, counted in `kUnit`, and then the few rows that those leave tied.
template <uint64_t kUnit>
void sort_by_time(const Buffer<Time>& times, TimeRange range, Buffer<uint32_t>& rows) {
  const auto units = [=](Time time) {
    return (static_cast<uint64_t>(time) - static_cast<uint64_t>(range.first)) / kUnit;
  };
  const unsigned widest = std::min<unsigned>(kMaxDigitBits, std::bit_width(times.size()));
  const unsigned unit_bits = std::bit_width(units(range.last));
  const unsigned key_bits = std::min(unit_bits, 2 * widest);
  Buffer<KeyedRow> keyed(times.size());
  for (size_t row = 0; row < times.size(); ++row) keyed[row] = units(times[row]) >> (unit_bits - key_bits) << 32U | row;
  const unsigned low_bits = key_bits > widest ? key_bits / 2 : 0;
  if (low_bits > 0) sort_by_digit(keyed, 0, low_bits);
  sort_by_digit(keyed, low_bits, key_bits - low_bits);
  std::ranges::transform(keyed, rows.begin(), [](KeyedRow row) { return static_cast<uint32_t>(row); });
  if (key_bits == unit_bits) return;

  const auto are_tied = [](KeyedRow left, KeyedRow right) { return (left ^ right) >> 32U == 0; };
  const auto precedes = [&](uint32_t left, uint32_t right) {
    return std::pair(times[left], left) < std::pair(times[right], right);
  };
  for (auto end = keyed.begin(), first = end;
       (first = std::adjacent_find(end, keyed.end(), are_tied)) != keyed.end();) {
    end = std::find_if_not(first, keyed.end(), [&](KeyedRow row) { return are_tied(*first, row); });
    const std::span tied = std::span(rows).subspan(first - keyed.begin(), end - first);
    if (!std::ranges::is_sorted(tied, precedes)) std::ranges::sort(tied, precedes);
  }
}

/// Whether every sensor has the first one's `count` times, as after a fill.
bool is_grid(const Chunk& chunk, size_t count) {
  return chunk.size() % count == 0 && std::equal(chunk.times.begin() + count, chunk.times.end(), chunk.times.begin());
}

}  // namespace

Buffer<uint32_t> rows_in_order(const Chunk& chunk, KeyOrder order) {
  Buffer<uint32_t> rows(chunk.size());
  if (order == KeyOrder::BySensor || chunk.empty()) {
    std::iota(rows.begin(), rows.end(), 0U);
    return rows;
  }
  if (const size_t times = chunk.end_of_sensor(0); is_grid(chunk, times)) {
    uint32_t* next = rows.data();
    for (size_t time = 0; time < times; ++time) {
      for (size_t row = time; row < chunk.size(); row += times) *next++ = row;
    }
    return rows;
  }
  return rows_by_time(chunk.times);
}

Buffer<uint32_t> rows_by_time(const Buffer<Time>& times) {
  Buffer<uint32_t> rows(times.size());
  std::iota(rows.begin(), rows.end(), 0U);
  if (std::ranges::is_sorted(times)) return rows;

  TimeRange range = TimeRange::none();
  for (const Time time : times) range = {std::min(range.first, time), std::max(range.last, time)};
  // Coarse keys sort in one pass.
  if (std::ranges::all_of(times, [](Time time) { return time % kSecond == 0; })) {
    sort_by_time<kSecond>(times, range, rows);
  } else {
    sort_by_time<1>(times, range, rows);
  }
  return rows;
}

}  // namespace weft
