#include "store/clickhouse/server/holdings.hpp"

#include <gtest/gtest.h>

#include "store/model/error.hpp"

namespace weft::clickhouse {
namespace {

using Names = std::vector<std::string>;

Holdings of(const Names& parts, std::string_view table = "by_time") {
  Holdings holdings;
  for (const std::string& part : parts) holdings.add(table, part);
  return holdings;
}

TEST(Holdings, AMergedOrPurgedPartHoldsWhatItsSourcesDid) {
  const Holdings apart = of({"20_0_0_0", "20_1_3_1", "-1_0_0_0"});
  const Holdings merged = of({"20_0_3_2_7", "-1_0_0_0_1"});
  EXPECT_TRUE(apart.covers(merged));
  EXPECT_TRUE(merged.covers(apart));
  EXPECT_EQ(merged.size(), 5);
}

TEST(Holdings, NumbersCountOnlyInTheirOwnTableAndPartition) {
  EXPECT_FALSE(of({"20_0_9_1"}).covers(of({"21_4_4_0"})));
  EXPECT_FALSE(of({"20_0_9_1"}).covers(of({"20_4_4_0"}, "by_sensor")));
  EXPECT_FALSE(of({"20_0_3_1", "20_5_9_1"}).covers(of({"20_4_4_0"})));
  EXPECT_EQ(of({"20_0_9_1"}).without(of({"20_0_3_1", "20_5_7_1"})).size(), 3);
}

TEST(Holdings, AQueuedMergeFillsAGapOnlyIfEverySourceIsThere) {
  Holdings holdings = of({"all_0_3_1", "all_5_5_0"});
  EXPECT_FALSE(holdings.add_merge("by_time", Names{"all_0_3_1", "all_4_4_0", "all_5_5_0"}, "all_0_5_2"));
  EXPECT_FALSE(holdings.covers(of({"all_0_5_2"})));
  EXPECT_TRUE(holdings.add_merge("by_time", Names{"all_0_3_1", "all_5_5_0"}, "all_0_5_2"));
  EXPECT_TRUE(holdings.covers(of({"all_0_5_2"})));
}

TEST(Holdings, ANameOfAnotherFormIsRefused) {
  EXPECT_THROW(of({"all_0"}), Error);
  EXPECT_THROW(of({"all_0_x_0"}), Error);
}

}  // namespace
}  // namespace weft::clickhouse
