#include <gtest/gtest.h>

#include "tests/durability/simulated_store.hpp"

namespace weft {
namespace {

TEST(ClockJump, ExpiresNothingUntilTheClockHasHeldForADay) {
  SimulatedStore store(std::make_shared<SimulatedDisk>());
  const Cell cell{{"home", "air"}, "hall", "v", StillClock::kNow, "1"};
  store.configure(cell.table, [](TableSettings& settings) { settings.retention = 10 * kDay; });
  store.write({cell});
  const auto survives_compaction = [&](Duration jumped, Duration passed) {
    store.clock().jumped = jumped;
    store.clock().passed = passed;
    store->compact();
    return store.facts().contains(cell.key());
  };
  EXPECT_TRUE(survives_compaction(900 * kDay, 0));
  EXPECT_TRUE(survives_compaction(900 * kDay, 23 * kHour));
  EXPECT_TRUE(survives_compaction(0, 23 * kHour));
  EXPECT_TRUE(survives_compaction(900 * kDay, 30 * kHour));
  EXPECT_FALSE(survives_compaction(900 * kDay, 55 * kHour));
}

TEST(ClockJump, AcrossARestartIsNotBelievedAtOnce) {
  const auto clock = std::make_shared<StillClock>();
  EXPECT_EQ(RetentionClock(clock, RetentionClock::State::at(StillClock::kNow - kHour)).now(), StillClock::kNow);
  RetentionClock doubting(clock, RetentionClock::State::at(StillClock::kNow - 900 * kDay));
  EXPECT_EQ(doubting.now(), StillClock::kNow - 900 * kDay);
  clock->passed = kDay;
  EXPECT_EQ(doubting.now(), StillClock::kNow + kDay);
}

TEST(ClockJump, RetentionKeepsPaceOnAMachineThatLosesItsPowerEachEvening) {
  const TableName table{"home", "air"};
  const auto clock = std::make_shared<StillClock>();
  Random random(1);
  DiskImage image;
  for (int day = 0; day < 70; ++day) {
    if (day % 7 > 4) continue;
    clock->jumped = day * kDay;
    clock->passed = 0;
    const auto disk = std::make_shared<SimulatedDisk>(image);
    SimulatedStore store(disk, false, SimulatedStore::kFolder, clock);
    if (day == 0) store.configure(table, [](TableSettings& settings) { settings.retention = 7 * kDay; });
    store.write({{table, "hall", "v", clock->system(), std::to_string(day)}});
    store.wait(10 * kHour);
    const Facts cells = store.cells(table);
    ASSERT_GE(std::stoi(cells.begin()->second), day - 10) << "on day " << day;
    ASSERT_LE(std::stoi(cells.begin()->second), std::max(0, day - 4)) << "on day " << day;
    image = disk->image().after_power_cut(random);
    image.replace("/srv/data/log.end", disk->image().bytes("/srv/data/log.end"));  // Linux has long written it out.
  }
}

class ClockSetBack : public testing::Test {
 protected:
  ClockSetBack() {
    store->configure(table, [](TableSettings& settings) { settings.retention = kHour; });
    store->write({expiring});
    clock->passed += 50 * kMinute;
    store->write({staying});
    clock->passed += 20 * kMinute;
    store->write({later});
  }

  void expect_only_the_later_cells() {
    EXPECT_EQ(store->cells(table), (Facts{{staying.key(), "2"}, {later.key(), "3"}}));
    EXPECT_EQ((*store)->read(table)->sensors({}).size(), 1);
  }

  const TableName table{"home", "air"};
  const Cell expiring{table, "old", "v", StillClock::kNow, "1"};
  const Cell staying{table, "new", "v", StillClock::kNow + 50 * kMinute, "2"};
  const Cell later{table, "new", "v", StillClock::kNow + 70 * kMinute, "3"};
  std::shared_ptr<StillClock> clock = std::make_shared<StillClock>();
  std::shared_ptr<SimulatedDisk> disk = std::make_shared<SimulatedDisk>();
  std::optional<SimulatedStore> store{std::in_place, disk, false, SimulatedStore::kFolder, clock};
};

TEST_F(ClockSetBack, BringsNothingBackAndTakesReadingsOfItsOwnTime) {
  clock->jumped = -kDay;
  expect_only_the_later_cells();
  clock->run_upkeep();
  expect_only_the_later_cells();
  const Cell yesterday{table, "new", "v", clock->system(), "4"};
  store->write({yesterday});
  (*store)->compact();
  EXPECT_EQ(store->cells(table), (Facts{{yesterday.key(), "4"}, {staying.key(), "2"}, {later.key(), "3"}}));
}

TEST_F(ClockSetBack, BringsNothingBackAfterAKillEither) {
  const DiskImage killed = disk->image();
  store.reset();
  clock->jumped = -kDay;
  store.emplace(std::make_shared<SimulatedDisk>(killed), false, SimulatedStore::kFolder, clock);
  expect_only_the_later_cells();
}

}  // namespace
}  // namespace weft
