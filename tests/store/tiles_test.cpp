#include "store/local/scan/tiles.hpp"

#include <algorithm>
#include <map>
#include <random>

#include <gmock/gmock.h>

namespace weft {
namespace {

using testing::ElementsAre;
using testing::Pair;

constexpr uint32_t kRowBytes = 10;

ScanBlock block_of(PositionRange sensors, TimeRange times) {
  const auto bytes =
      static_cast<uint32_t>(kRowBytes * (sensors.last - sensors.first + 1) * (times.last - times.first + 1));
  return {.box = {sensors, times}, .decoded_bytes = bytes, .selected_bytes = bytes};
}

TileCutter cutter_of(const std::vector<ScanBlock>& blocks, KeyOrder order, bool descending, size_t most_bytes) {
  Tile whole;
  for (const ScanBlock& block : blocks) whole.blocks.push_back(&block);
  return {{whole}, order, descending, most_bytes};
}

std::vector<std::pair<Time, Time>> times_of_tiles(TileCutter& cutter) {
  std::vector<std::pair<Time, Time>> times;
  while (const auto tile = cutter.next()) times.emplace_back(tile->box.times.first, tile->box.times.last);
  return times;
}

/// With the part that leads `order` first.
std::vector<std::pair<int64_t, int64_t>> keys_in(const Box& box, KeyOrder order) {
  std::vector<std::pair<int64_t, int64_t>> keys;
  const CutRange major = box.along(order);
  const CutRange minor = box.along(twin_of(order));
  for (int64_t first = major.first; first <= major.last; ++first) {
    for (int64_t second = minor.first; second <= minor.last; ++second) keys.emplace_back(first, second);
  }
  return keys;
}

TEST(Tiles, BlocksThatOverlapShareOneAndTheOthersHaveTheirOwn) {
  const std::vector blocks{block_of({0, 3}, {0, 9}), block_of({0, 3}, {5, 14}), block_of({0, 3}, {20, 29})};
  TileCutter forward = cutter_of(blocks, KeyOrder::ByTime, false, 10'000);
  EXPECT_THAT(times_of_tiles(forward), ElementsAre(Pair(0, 14), Pair(20, 29)));
  TileCutter backward = cutter_of(blocks, KeyOrder::ByTime, true, 10'000);
  EXPECT_THAT(times_of_tiles(backward), ElementsAre(Pair(20, 29), Pair(0, 14)));
}

TEST(Tiles, OneThatIsHalvedComesAgainBeforeTheRest) {
  const std::vector blocks{block_of({0, 3}, {0, 9}), block_of({0, 3}, {20, 29})};
  TileCutter cutter = cutter_of(blocks, KeyOrder::ByTime, false, 10'000);
  cutter.halve(cutter.next().value());
  EXPECT_THAT(times_of_tiles(cutter), ElementsAre(Pair(0, 4), Pair(5, 9), Pair(20, 29)));
}

TEST(Tiles, HoldEveryRowOfEveryBlockOnceAndInOrder) {
  std::mt19937 random(1);
  const auto some_range = [&] { return std::minmax({int64_t(random() % 20), int64_t(random() % 20)}); };
  for (int round = 0; round < 400; ++round) {
    const KeyOrder order = kKeyOrders.at(round % 2);
    const bool descending = round % 4 >= 2;
    const size_t most_bytes = 500 + random() % 3000;
    std::vector<ScanBlock> blocks(1 + random() % 8);
    std::map<const ScanBlock*, size_t> rows_left;
    for (ScanBlock& block : blocks) {
      const auto sensors = some_range();
      const auto times = some_range();
      block = block_of({sensors.first, sensors.second}, {times.first, times.second});
      rows_left[&block] = block.selected_bytes / kRowBytes;
    }

    std::optional<std::pair<int64_t, int64_t>> reached;
    for (TileCutter cutter = cutter_of(blocks, order, descending, most_bytes); const auto tile = cutter.next();) {
      const auto keys = keys_in(tile->box, order);
      if (reached) {
        ASSERT_TRUE(descending ? keys.back() < *reached : keys.front() > *reached) << round;
      }
      reached = descending ? keys.front() : keys.back();
      ASSERT_LE(tile->selected_bytes(), most_bytes) << round;
      for (const ScanBlock* block : tile->blocks)
        rows_left[block] -= keys_in(block->box.intersection(tile->box), order).size();
    }
    ASSERT_THAT(rows_left, testing::Each(Pair(testing::_, 0))) << round;
  }
}

}  // namespace
}  // namespace weft
