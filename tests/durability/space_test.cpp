#include <fmt/format.h>
#include <gmock/gmock.h>

#include "tests/durability/simulated_store.hpp"

namespace weft {
namespace {

using testing::Contains;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::ThrowsMessage;

const TableName kTable{"home", "air"};
const TableName kOther{"home", "water"};
constexpr Time kNow = StillClock::kNow;

/// A disk of 16 MiB. Each day of readings takes about 200 KiB of it.
class Space : public testing::Test {
 protected:
  void write_day(const TableName& table, int days_ago) {
    std::vector<Cell> cells;
    for (int reading = 0; reading < 100; ++reading) {
      std::string noise = "x";
      while (noise.size() < 2000) noise += fmt::format("{:016x}", random());
      cells.push_back({table, fmt::format("s{}", reading % 4), "v", kNow - days_ago * kDay + reading * kSecond, noise});
    }
    store.write(cells);
  }
  void write_days(const TableName& table, int days) {
    for (int day = days; day > 0; --day) {
      write_day(table, day);
      store->flush();
    }
    store->compact();
  }
  void fill_disk() {
    disk->fill();
    store.wait(kSecond);
    ASSERT_EQ(disk->free_bytes(), 0);
    ASSERT_THAT([&] { write_day(kTable, 0); }, ThrowsMessage<Error>(HasSubstr("the disk is full")));
    ASSERT_THAT(store->problems(), Contains(HasSubstr("the disk is full")));
  }
  void expect_writing_again() {
    store.wait(kMinute);
    write_day(kTable, 0);
    EXPECT_THAT(store->problems(), IsEmpty());
    EXPECT_EQ(store.metric("weft_store_tombstones"), 0);
  }
  void damage_both_twins() {
    disk->between_calls([](DiskImage& image) {
      for (auto [path, bytes] : image.files()) {
        if (path.find(".by_") != std::string::npos) image.replace(path, bytes.replace(bytes.size() / 2, 8, 8, '\xff'));
      }
    });
  }

  Random random{1};
  std::shared_ptr<SimulatedDisk> disk = std::make_shared<SimulatedDisk>(DiskImage{.total_bytes = 16 * kMiB});
  SimulatedStore store{disk};
};

TEST_F(Space, ComesBackFromADeleteWithNoneToSpare) {
  write_days(kTable, 30);
  write_day(kTable, 0);
  fill_disk();
  EXPECT_EQ(store.erase(kTable, {}, {kMinTime, kNow - 10 * kDay - 1}), 2000);
  expect_writing_again();
  EXPECT_EQ(store.cells(kTable).size(), 1100);
}

TEST_F(Space, ComesBackFromARetentionWithNoneToSpare) {
  write_days(kTable, 30);
  write_day(kTable, 0);
  fill_disk();
  store.configure(kTable, [](TableSettings& settings) { settings.retention = 10 * kDay + kHour; });
  expect_writing_again();
  EXPECT_EQ(store.cells(kTable).size(), 1100);
}

TEST_F(Space, ComesBackFromADropWithNoneToSpare) {
  write_days(kOther, 30);
  write_day(kTable, 0);
  fill_disk();
  store->drop_table(kOther);
  expect_writing_again();
}

TEST_F(Space, ComesBackFromSensorsThatShareEverySegment) {
  write_days(kTable, 30);
  write_day(kTable, 0);
  fill_disk();
  EXPECT_EQ(store.erase(kTable, {.ids = {"s0", "s1"}}), 1550);
  expect_writing_again();
}

TEST_F(Space, IsNotTakenByAMergeThatWouldStopWrites) {
  for (int flush = 0; flush < 12; ++flush) {
    write_day(kTable, 1);
    store->flush();
  }
  disk->fill();
  disk->between_calls([](DiskImage& image) { image.foreign_bytes -= 2 * kMiB + 500 * kKiB; });
  disk->oversee([](const DiskCall&, const DiskImage& image) {
    EXPECT_GT(image.total_bytes - image.foreign_bytes - image.used_bytes(), kMiB);
    return Outcome::Done;
  });
  for (int hour = 0; hour < 4; ++hour) store.wait(kHour);
  EXPECT_EQ(store.metric("weft_store_segments"), 1);
  EXPECT_THAT(store->problems(), IsEmpty());
}

TEST_F(Space, DamagedReadingsHoldUpNoOtherJobAndShowAsAProblem) {
  write_days(kTable, 1);
  damage_both_twins();
  EXPECT_THAT([&] { static_cast<void>(store.cells(kTable)); },
              ThrowsMessage<Error>(HasSubstr("delete those readings")));
  for (int flush = 0; flush < 20; ++flush) {
    store.write(
        {{kTable, "s0", "v", kNow - kDay + 200 * kSecond + flush, "1"}, {kOther, "s0", "v", kNow + flush, "1"}});
    store->flush();
  }
  store.wait(kHour);
  EXPECT_EQ(store.metric("weft_store_segments"), 3);
  EXPECT_THAT(store->problems(), testing::ElementsAre(HasSubstr(R"(rewriting table "air")")));
  EXPECT_EQ(store.metric("weft_store_stuck_jobs"), 1);
}

TEST_F(Space, DamagedReadingsCanBeDeleted) {
  write_days(kTable, 1);
  damage_both_twins();
  store.write({{kTable, "sound", "v", kNow, "1"}});
  store.erase(kTable, {.ids = {"s0", "s1", "s2", "s3"}});
  EXPECT_EQ(store.cells(kTable).size(), 1);
  expect_writing_again();
  EXPECT_EQ(store.damage(), "");
}

TEST_F(Space, DamagedReadingsExpire) {
  store.configure(kTable, [](TableSettings& settings) { settings.retention = 2 * kDay; });
  write_days(kTable, 1);
  damage_both_twins();
  EXPECT_NE(store.damage(), "");
  store.wait(kHour);
  EXPECT_THAT(store->problems(), testing::SizeIs(1));
  store.wait(25 * kHour);
  EXPECT_THAT(store.cells(kTable), IsEmpty());
  expect_writing_again();
}

TEST_F(Space, AnErrorThatPassesIsNotTakenForDamage) {
  write_days(kTable, 1);
  const Facts before = store.facts();
  disk->oversee([](const DiskCall& call, const DiskImage&) {
    return call.kind == DiskCall::Read ? Outcome::InputOutputError : Outcome::Done;
  });
  EXPECT_THAT([&] { static_cast<void>(store.facts()); }, ThrowsMessage<Error>(HasSubstr("try again")));
  store.wait(kMinute);
  disk->oversee({});
  EXPECT_EQ(store.facts(), before);
  expect_writing_again();
  EXPECT_EQ(store.metric("weft_store_damaged_segments"), 0);
}

TEST_F(Space, AReaderHoldsOnlyItsOwnTableAndNotForEver) {
  write_days(kTable, 10);
  write_days(kOther, 10);
  const auto view = store->read(kTable);
  const auto read = [&] {
    return view->scan({.selection = {view->sensors({}), view->columns(), {}}})->next().has_value();
  };
  const uint64_t both = disk->image().used_bytes();
  store->drop_table(kOther);
  const uint64_t one = disk->image().used_bytes();
  EXPECT_LT(one, both - 1900 * kKiB);

  store->drop_table(kTable);
  store.wait(59 * kMinute);
  EXPECT_TRUE(read());
  store.wait(2 * kMinute);
  EXPECT_LT(disk->image().used_bytes(), one - 1900 * kKiB);
  EXPECT_THAT(read, ThrowsMessage<Error>(HasSubstr("slow reader")));
}

TEST_F(Space, AReaderGivesWayOnAFullDisk) {
  write_days(kTable, 30);
  const auto view = store->read(kTable);
  fill_disk();
  store.erase(kTable, {}, {kMinTime, kNow - 1});
  expect_writing_again();
}

TEST_F(Space, ReadersCannotKeepMemtablesWithoutBound) {
  std::vector<std::shared_ptr<const TableView>> views;
  for (int flush = 0; flush < 200; ++flush) {
    store.write({{kTable, "s0", "v", kNow + flush, "1"}});
    views.push_back(store->read(kTable));
    store->flush();
  }
  store.wait(kMinute);
  EXPECT_LE(store.budget().memtables.used_bytes(), store.budget().memtables.capacity_bytes());
}

}  // namespace
}  // namespace weft
