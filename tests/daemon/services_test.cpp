#include <optional>

#include <gtest/gtest.h>

#include "daemon/services/parsing_memory.hpp"
#include "daemon/services/refused_writes.hpp"

namespace weft {
namespace {

using namespace std::chrono_literals;

TEST(RefusedWrites, EachInputsLatestCauseIsRecentForTenSecondsAndCountedForGood) {
  using Causes = std::vector<std::pair<Input, std::string>>;
  const RefusedWrites::Clock::time_point start;
  RefusedWrites refused;
  EXPECT_EQ(refused.recent(start), Causes{});
  refused.add(Input::Udp, "overflow", 7, start);
  refused.add(Input::Http, "no memory", 1, start);
  refused.add(Input::Http, "no disk", 1, start + 5s);
  EXPECT_EQ(refused.recent(start + 9s), (Causes{{Input::Http, "no disk"}, {Input::Udp, "overflow"}}));
  EXPECT_EQ(refused.recent(start + 10s), (Causes{{Input::Http, "no disk"}}));
  EXPECT_EQ(refused.recent(start + 15s), Causes{});
  EXPECT_EQ(refused.count(Input::Http), 2U);
  EXPECT_EQ(refused.count(Input::Udp), 7U);
}

struct Upload {
  explicit Upload(ParsingMemory& memory) : holder(std::in_place, memory, wake) {}

  int wakes = 0;
  std::function<void()> wake = [this] { ++wakes; };
  std::optional<ParsingMemory::Holder> holder;
};

TEST(ParsingMemory, PastItsCapacityOneUploadGoesOnAndTheOthersWaitForIt) {
  ParsingMemory memory(100);
  Upload first(memory);
  Upload second(memory);
  first.holder->resize(150);
  second.holder->resize(150);
  EXPECT_TRUE(first.holder->may_parse());
  EXPECT_FALSE(second.holder->may_parse());
  first.holder->resize(900);
  EXPECT_TRUE(first.holder->may_parse());
  EXPECT_EQ(second.wakes, 0);
  first.holder.reset();
  EXPECT_EQ(second.wakes, 1);
  EXPECT_TRUE(second.holder->may_parse());
}

TEST(ParsingMemory, OneLargeUploadKeepsNoOtherWaiting) {
  ParsingMemory memory(100);
  Upload large(memory);
  Upload small(memory);
  large.holder->resize(900);
  EXPECT_TRUE(large.holder->may_parse());
  large.holder->resize(1000);
  EXPECT_TRUE(small.holder->may_parse());
}

}  // namespace
}  // namespace weft
