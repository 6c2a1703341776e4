#include "store/local/memtable/dealing.hpp"

#include <algorithm>
#include <numeric>
#include <random>

namespace weft {
namespace {

constexpr size_t kSamplesPerBlock = 32;
/// Too few for a block of their own.
constexpr size_t kFewSamples = 8;

using Key = std::pair<int64_t, int64_t>;

Key key_of(const KeyedRow& row, KeyOrder order) {
  return order == KeyOrder::BySensor ? Key{row.sensor, row.time} : Key{row.time, row.sensor};
}

/// One key for about each `spacing` of weight, at uneven steps so as not to fall in with the sensors' own rhythm.
std::vector<Key> sample_keys(std::span<const KeyedRow> rows, KeyOrder order, size_t spacing) {
  std::minstd_rand random;  // Unseeded, so that the same rows give the same blocks.
  std::vector<Key> samples;
  size_t weight = 0;
  size_t next = random() % spacing;
  for (const KeyedRow& row : rows) {
    for (weight += row.weight; next < weight; next = samples.size() * spacing + random() % spacing) {
      samples.push_back(key_of(row, order));
    }
  }
  std::ranges::sort(samples);
  return samples;
}

/// The first key of each block but the first. Cuts fall between sensors, or between times, where they can.
std::vector<Key> choose_cuts(std::span<const Key> samples, size_t most_samples) {
  std::vector<Key> cuts;
  size_t in_block = 0;
  while (!samples.empty()) {
    const int64_t major = samples.front().first;
    const size_t group = std::ranges::upper_bound(samples, major, {}, &Key::first) - samples.begin();
    if (in_block >= kFewSamples && in_block + group > kSamplesPerBlock && samples.size() >= kFewSamples) {
      cuts.emplace_back(major, INT64_MIN);
      in_block = 0;
    }
    in_block += group;
    if (group > most_samples) {
      cuts.emplace_back(major, INT64_MIN);
      const size_t parts = (group + most_samples - 1) / most_samples;
      for (size_t part = 1; part < parts; ++part) cuts.push_back(samples[group * part / parts]);
      if (major < INT64_MAX) cuts.emplace_back(major + 1, INT64_MIN);
      in_block = 0;
    }
    samples = samples.subspan(group);
  }
  return cuts;
}

}  // namespace

RowCensus census_of(std::span<const KeyedRow> rows) {
  RowCensus census;
  for (size_t begin = 0, end = 0; begin < rows.size(); begin = end) {
    size_t weight = 0;
    for (; end < rows.size() && rows[end].sensor == rows[begin].sensor; ++end) weight += rows[end].weight;
    census.add_sensor(end - begin);
    census.add_weight(weight);
  }
  return census;
}

BlockWeights BlockWeights::of(KeyOrder order, size_t busy_sensors, size_t row_weight, size_t memory_budget_bytes) {
  // A query of one sensor decodes a by_sensor block, so those are small. A by_time block must hold many readings of
  // each sensor to compress well, so those grow with the fleet. Each column has a cost in each block, so both grow
  // with very wide rows. Memory has the last word.
  const size_t large = std::clamp<size_t>(memory_budget_bytes / 1024, 1024, 384 * 1024);
  const size_t small = std::min(large / 4, std::max<size_t>(16 * 1024, 256 * row_weight));
  const size_t fitting = std::clamp(busy_sensors * std::max<size_t>(768, 32 * row_weight), 4 * small, large);
  return order == KeyOrder::BySensor ? BlockWeights{small, 4 * small} : BlockWeights{fitting, fitting};
}

Deal deal_rows(std::span<const KeyedRow> rows, KeyOrder order, BlockWeights weights) {
  const size_t spacing = weights.usual / kSamplesPerBlock;
  std::vector<Key> cuts = choose_cuts(sample_keys(rows, order, spacing), weights.most / spacing);
  Deal deal{Buffer<uint32_t>(rows.size()), cuts.size() + 1};
  cuts.insert(cuts.begin(), {INT64_MIN, INT64_MIN});
  size_t block = 0;
  for (size_t i = 0; i < rows.size(); ++i) {
    const Key key = key_of(rows[i], order);
    if (key < cuts[block] || (block + 1 < cuts.size() && key >= cuts[block + 1])) {
      block = std::ranges::upper_bound(cuts, key) - cuts.begin() - 1;
    }
    deal.block_of_row[i] = block;
  }
  return deal;
}

std::vector<std::span<KeyedRow>> group_by_block(std::span<KeyedRow> rows, const Deal& deal, Buffer<KeyedRow>& room) {
  std::vector<size_t> starts(deal.blocks + 1);
  for (const uint32_t block : deal.block_of_row) ++starts[block + 1];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  if (!std::ranges::is_sorted(deal.block_of_row)) {
    room.clear();
    room.resize(rows.size());
    std::ranges::copy(rows, room.begin());
    std::vector<size_t> next = starts;
    for (size_t i = 0; i < rows.size(); ++i) rows[next[deal.block_of_row[i]]++] = room[i];
  }
  std::vector<std::span<KeyedRow>> blocks;
  for (size_t block = 0; block < deal.blocks; ++block) {
    if (starts[block] < starts[block + 1]) blocks.emplace_back(&rows[starts[block]], starts[block + 1] - starts[block]);
  }
  return blocks;
}

}  // namespace weft
