#include "store/local/memtable/block_cuts.hpp"

#include <algorithm>
#include <random>
#include <vector>

namespace weft {
namespace {

constexpr size_t kSamplesPerBlock = 32;
/// Too few for a block of their own.
constexpr size_t kFewSamples = 8;
constexpr size_t kMostRowsOfOneSensor = 8 * 1024;

constexpr size_t kBudgetBytesPerWeight = 1024;
constexpr size_t kLeastWeightLimit = 1024;
constexpr size_t kMostWeightLimit = 384 * 1024;
constexpr size_t kBySensorWeight = 16 * 1024;
constexpr size_t kBySensorLeastRows = 256;
constexpr size_t kByTimeWeightPerSensor = 768;
constexpr size_t kByTimeLeastRowsPerSensor = 32;

/// A sensor and a time, the one that leads the order first.
using Key = std::pair<int64_t, int64_t>;

/// One key for about each `spacing` of weight, at uneven steps so as not to fall in with the sensors' own rhythm.
std::vector<Key> sample_keys(std::span<const RowRun> runs, KeyOrder order, size_t spacing) {
  std::minstd_rand random;  // Unseeded, so that the same rows give the same blocks.
  std::vector<Key> samples;
  size_t weight = 0;
  size_t next = random() % spacing;
  for (const RowRun& run : runs) {
    for (; next < weight + run.weight(); next = samples.size() * spacing + random() % spacing) {
      const Time time = run.time((next - weight) / run.row_weight);
      samples.push_back(order == KeyOrder::BySensor ? Key{run.sensor, time} : Key{time, run.sensor});
    }
    weight += run.weight();
  }
  std::ranges::sort(samples);
  return samples;
}

/// Cuts one sensor, or one time, into `parts` that have as many of its samples.
void add_parts(std::span<const Key> samples, KeyOrder order, size_t parts, std::vector<Box>& boxes) {
  const int64_t major = samples.front().first;
  const auto add = [&](int64_t first, int64_t last) {
    boxes.push_back(order == KeyOrder::BySensor ? Box{{major, major}, {first, last}}
                                                : Box{{first, last}, {major, major}});
  };
  int64_t start = INT64_MIN;
  for (size_t part = 1; part < parts; ++part) {
    const int64_t cut = samples[samples.size() * part / parts].second;
    if (start < cut) add(start, cut - 1);
    start = cut;
  }
  add(start, INT64_MAX);
}

/// A box for each block, in order. Cuts fall between sensors, or between times, where they can.
std::vector<Box> choose_boxes(std::span<const Key> samples, KeyOrder order, size_t most_samples) {
  std::vector<Box> boxes;
  int64_t start = INT64_MIN;
  size_t in_block = 0;
  while (!samples.empty()) {
    const int64_t major = samples.front().first;
    const size_t group = std::ranges::upper_bound(samples, major, {}, &Key::first) - samples.begin();
    const bool is_full =
        in_block >= kFewSamples && in_block + group > kSamplesPerBlock && samples.size() >= kFewSamples;
    if (is_full || group > most_samples) {
      if (start < major) boxes.push_back(Box::across(order, {start, major - 1}));
      start = major;
      in_block = 0;
    }
    if (group > most_samples) {
      add_parts(samples.first(group), order, (group + most_samples - 1) / most_samples, boxes);
      if (major == INT64_MAX) return boxes;
      start = major + 1;
    } else {
      in_block += group;
    }
    samples = samples.subspan(group);
  }
  boxes.push_back(Box::across(order, {start, INT64_MAX}));
  return boxes;
}

}  // namespace

RowCensus census_of(std::span<const RowRun> runs) {
  RowCensus census;
  for (size_t begin = 0, end = 0; begin < runs.size(); begin = end) {
    size_t rows = 0;
    size_t weight = 0;
    for (; end < runs.size() && runs[end].sensor == runs[begin].sensor; ++end) {
      rows += runs[end].rows;
      weight += runs[end].weight();
    }
    census.add_sensor(rows);
    census.add_weight(weight);
  }
  return census;
}

BlockWeights BlockWeights::of(KeyOrder order, size_t busy_sensors, size_t row_weight, size_t memory_budget_bytes) {
  // A query of one sensor decodes a by_sensor block, so those are small. A by_time block must hold many readings of
  // each sensor to compress well, so those grow with the fleet. Each column has a cost in each block, so both grow
  // with very wide rows. The memory budget caps both.
  const size_t limit = std::clamp(memory_budget_bytes / kBudgetBytesPerWeight, kLeastWeightLimit, kMostWeightLimit);
  const size_t by_sensor = std::min(limit / 4, std::max(kBySensorWeight, kBySensorLeastRows * row_weight));
  const size_t per_sensor = std::max(kByTimeWeightPerSensor, kByTimeLeastRowsPerSensor * row_weight);
  const size_t by_time = std::clamp(busy_sensors * per_sensor, 4 * by_sensor, limit);
  // Reading any of a sensor's rows decodes all that share their block, so narrow rows are capped by their count.
  const size_t one_sensor = std::clamp(kMostRowsOfOneSensor * row_weight, by_sensor, 4 * by_sensor);
  return order == KeyOrder::BySensor ? BlockWeights{by_sensor, one_sensor} : BlockWeights{by_time, by_time};
}

void for_each_block(std::span<const RowRun> runs, KeyOrder order, BlockWeights weights,
                    const std::function<void(std::span<const RowRun>)>& visit) {
  const size_t spacing = weights.usual / kSamplesPerBlock;
  Buffer<RowRun> room;
  for (const Box& box : choose_boxes(sample_keys(runs, order, spacing), order, weights.most / spacing)) {
    if (const std::span<const RowRun> block = clip_runs(runs, box, room); !block.empty()) visit(block);
  }
}

}  // namespace weft
