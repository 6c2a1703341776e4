#include <gtest/gtest.h>

#include "tests/durability/simulated_store.hpp"

namespace weft {
namespace {

TEST(ClockJump, ExpiresNothingUntilTheClockHasHeldForADay) {
  SimulatedStore store(std::make_shared<SimulatedDisk>());
  const Cell cell{{"home", "air"}, "hall", "v", StillClock::kNow, "1"};
  store->configure(cell.table, [](TableSettings& settings) { settings.retention = 10 * kDay; });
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
  EXPECT_EQ(RetentionClock(clock, StillClock::kNow - kHour).now(), StillClock::kNow);
  RetentionClock doubting(clock, StillClock::kNow - 900 * kDay);
  EXPECT_EQ(doubting.now(), StillClock::kNow - 900 * kDay);
  clock->passed = kDay;
  EXPECT_EQ(doubting.now(), StillClock::kNow + kDay);
}

}  // namespace
}  // namespace weft
