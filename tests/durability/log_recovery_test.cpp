#include <gmock/gmock.h>

#include "tests/durability/simulated_store.hpp"

namespace weft {
namespace {

constexpr size_t kPage = 4096;

struct Case {
  std::string name;
  std::function<void(std::string&)> harm;
  std::string survivors;
  std::string set_aside;  ///< The offset and size of each stretch.
  std::string reported;
  std::optional<uint64_t> unreadable_offset;
};

std::ostream& operator<<(std::ostream& out, const Case& each) { return out << each.name; }

/// Five commits of a page each: a=1, a=2, b=3, b=4 and a=5. The first names the table, and the third the sensor b.
const std::vector<Case> kCases{
    {"Intact", [](std::string&) {}, "a=1 a=2 a=5 b=3 b=4 ", ""},
    {"Empty", [](std::string& log) { log.clear(); }, "", "", "cut from 20480 to 0"},
    {"CutBetweenCommits", [](std::string& log) { log.resize(4 * kPage); }, "a=1 a=2 b=3 b=4 ", "",
     "cut from 20480 to 16384"},
    {"TailCutShort", [](std::string& log) { log.resize(4 * kPage + 30); }, "a=1 a=2 b=3 b=4 ", "16384+30 ", "cut"},
    {"TailLacksPadding", [](std::string& log) { log.pop_back(); }, "a=1 a=2 b=3 b=4 ", "16384+4095 ", "cut"},
    {"TailTorn", [](std::string& log) { log[4 * kPage + 40] ^= 1; }, "a=1 a=2 b=3 b=4 ", "16384+4096 ", "corrupt"},
    {"ZerosAfterTail", [](std::string& log) { log.resize(7 * kPage); }, "a=1 a=2 a=5 b=3 b=4 ", "20480+8192 "},
    {"StalePageAfterTail", [](std::string& log) { log += log.substr(0, kPage); }, "a=1 a=2 a=5 b=3 b=4 ",
     "20480+4096 "},
    {"PaddingDamaged", [](std::string& log) { log[2 * kPage - 1] = 1; }, "a=1 a=2 a=5 b=3 b=4 ", ""},
    {"MiddleCorrupt", [](std::string& log) { log[kPage + 40] ^= 1; }, "a=1 a=5 b=3 b=4 ", "4096+4096 ", "corrupt"},
    {"MiddleSizeHuge", [](std::string& log) { log.replace(kPage + 8, 8, 8, '\xff'); }, "a=1 a=5 b=3 b=4 ", "4096+4096 ",
     "corrupt"},
    {"MiddleUnreadable", [](std::string&) {}, "a=1 a=5 b=3 b=4 ", "0+20480 ", "unreadable", kPage},
    {"MiddleAndTail", [](std::string& log) { log[kPage] = log[4 * kPage] = 0; }, "a=1 b=3 b=4 ",
     "16384+4096 4096+4096 ", "corrupt"},
    {"SensorNameLost", [](std::string& log) { log[2 * kPage + 40] ^= 1; }, "a=1 a=2 a=5 lost-1=4 ", "8192+4096 ",
     "corrupt"},
    {"TableNameLost", [](std::string& log) { log[40] ^= 1; }, "b=3 b=4 lost-0=2 lost-0=5 ", "0+4096 ", "corrupt"},
};

std::string readings_of(SimulatedStore& store) {
  std::string readings;
  for (const auto& [key, value] : store.facts()) {
    const size_t sensor = key.find('|') + 1;
    if (value != "exists") readings += key.substr(sensor, key.find('|', sensor) - sensor) + '=' + value + ' ';
  }
  return readings;
}

class LogRecovery : public testing::TestWithParam<Case> {};

TEST_P(LogRecovery, KeepsEveryIntactCommitAndGoesOn) {
  auto disk = std::make_shared<SimulatedDisk>();
  DiskImage image;
  {
    SimulatedStore store(disk);
    Time time = 0;
    for (const char* sensor : {"a", "a", "b", "b", "a"}) {
      ++time;
      store.write({{{"home", "air"}, sensor, "v", time, std::to_string(time)}});
    }
    image = disk->image();
  }
  const std::string path = SimulatedStore::kFolder + "/00000001.log";
  std::string log = image.bytes(path);
  ASSERT_EQ(log.size(), 5 * kPage);
  GetParam().harm(log);
  image.replace(path, log);

  disk = std::make_shared<SimulatedDisk>(image);
  disk->oversee([&](const DiskCall& call, const DiskImage&) {
    const bool fails = call.kind == DiskCall::Read && call.path == path && call.offset == GetParam().unreadable_offset;
    return fails ? Outcome::InputOutputError : Outcome::Done;
  });
  for (int start = 0; start < 3 && GetParam().unreadable_offset; ++start) EXPECT_THROW(SimulatedStore{disk}, Error);
  SimulatedStore store(disk);
  EXPECT_EQ(readings_of(store), GetParam().survivors);
  if (GetParam().reported.empty()) {
    EXPECT_THAT(store->problems(), testing::IsEmpty());
  } else {
    EXPECT_THAT(store->problems(), testing::Contains(testing::HasSubstr(GetParam().reported)));
  }
  store.write({{{"zoo", "air"}, "c", "v", 6, "6"}});
  const DiskImage before_flush = disk->image();
  store->flush();

  std::string set_aside;
  for (const auto& [name, bytes] : disk->image().files()) {
    if (name.ends_with(".damaged"))
      set_aside += fmt::format("{}+{} ", std::stoul(name.substr(path.size() + 1)), bytes.size());
  }
  EXPECT_EQ(set_aside, GetParam().set_aside);
  for (const DiskImage& later : {before_flush, disk->image()}) {
    if (GetParam().unreadable_offset && later.names.contains(path)) continue;  // This disk can read the sector.
    SimulatedStore restarted(std::make_shared<SimulatedDisk>(later));
    EXPECT_EQ(readings_of(restarted), GetParam().survivors + "c=6 ");
  }
}

INSTANTIATE_TEST_SUITE_P(, LogRecovery, testing::ValuesIn(kCases), testing::PrintToStringParamName());

class DamagedLog : public testing::Test {
 protected:
  /// What a kill leaves after `work`.
  void run(const std::function<void(SimulatedStore&)>& work) {
    const auto disk = std::make_shared<SimulatedDisk>();
    SimulatedStore store(disk);
    work(store);
    image = disk->image();
    for (const auto& file : image.files()) {
      if (file.first.ends_with(".log")) log = file.first;
    }
  }
  [[nodiscard]] std::shared_ptr<SimulatedDisk> with_page_damaged(size_t page) const {
    DiskImage damaged = image;
    std::string bytes = image.bytes(log);
    bytes[page * kPage + 30] ^= 1;
    damaged.replace(log, bytes);
    return std::make_shared<SimulatedDisk>(damaged);
  }

  const TableName table{"home", "air"};
  const Cell cell{table, "a", "v", StillClock::kNow, "1"};
  DiskImage image;
  std::string log;
};

TEST_F(DamagedLog, ThatIsMissingIsReported) {
  run([&](SimulatedStore& store) { store.write({cell}); });
  image.lose(log);
  EXPECT_THAT(SimulatedStore(std::make_shared<SimulatedDisk>(image))->problems(),
              testing::ElementsAre(testing::HasSubstr("00000001.log is missing")));
}

TEST_F(DamagedLog, ThatCouldNotBeReadForAWhileLosesNothing) {
  run([&](SimulatedStore& store) { store.write({cell}); });
  const auto disk = std::make_shared<SimulatedDisk>(image);
  disk->oversee([&](const DiskCall& call, const DiskImage&) {
    return call.kind == DiskCall::Read && call.path == log ? Outcome::InputOutputError : Outcome::Done;
  });
  EXPECT_THROW(SimulatedStore{disk}, Error);
  disk->oversee({});
  EXPECT_EQ(SimulatedStore(disk).cells(table), (Facts{{cell.key(), "1"}}));
}

TEST_F(DamagedLog, ThatCouldNotBeSetAsideIsKeptWhole) {
  run([&](SimulatedStore& store) {
    for (int times = 0; times < 3; ++times) store.write({cell});
  });
  const auto disk = with_page_damaged(1);
  const std::string bytes = disk->image().bytes(log);
  disk->oversee([](const DiskCall& call, const DiskImage&) {
    return call.kind == DiskCall::Create && call.path.ends_with(".damaged") ? Outcome::NoSpace : Outcome::Done;
  });
  SimulatedStore(disk, false)->flush();
  EXPECT_EQ(disk->image().bytes(log + ".0.damaged"), bytes);
}

TEST_F(DamagedLog, NeverBringsBackASettingThatErasesReadings) {
  const Cell old{table, "a", "v", StillClock::kNow - 30 * kDay, "2"};
  run([&](SimulatedStore& store) {
    store.configure(table, [](TableSettings& settings) { settings.retention = kDay; });
    store.write({cell});
    store.configure(table, [](TableSettings& settings) { settings.retention.reset(); });
    for (int times = 0; times < 2; ++times) store.write({old});
  });
  for (size_t page = 0; page < image.bytes(log).size() / kPage; ++page) {
    SimulatedStore store(with_page_damaged(page));
    store->compact();
    EXPECT_THAT(store.cells(table), testing::Contains(testing::Pair(testing::_, "2"))) << page;
  }
}

TEST_F(DamagedLog, NeverGivesASensorsReadingsToTheLastHolderOfItsId) {
  run([&](SimulatedStore& store) {
    store.write({cell, {table, "gone", "v", 1, "5"}});
    store.erase(table, {.ids = {"gone"}});
    store->compact();
    for (const Time time : {1, 2}) store.write({{table, "new", "v", time, "7"}});
  });
  SimulatedStore store(with_page_damaged(0));
  EXPECT_EQ(readings_of(store), "a=1 lost-1=7 ");
}

}  // namespace
}  // namespace weft
