#include <gtest/gtest.h>

#include "tests/durability/simulated_store.hpp"

namespace weft {
namespace {

constexpr size_t kPage = 4096;

struct Case {
  std::string name;
  std::function<void(std::string&)> harm;
  std::string survivors;
  std::string set_aside;  ///< The offset and size of each stretch.
  std::optional<uint64_t> unreadable_offset;
};

std::ostream& operator<<(std::ostream& out, const Case& each) { return out << each.name; }

/// Five commits of a page each: a=1, a=2, b=3, b=4 and a=5. The first names the table, and the third the sensor b.
const std::vector<Case> kCases{
    {"Intact", [](std::string&) {}, "a=1 a=2 a=5 b=3 b=4 ", ""},
    {"Empty", [](std::string& log) { log.clear(); }, "", ""},
    {"TailCutShort", [](std::string& log) { log.resize(4 * kPage + 30); }, "a=1 a=2 b=3 b=4 ", "16384+30 "},
    {"TailLacksPadding", [](std::string& log) { log.pop_back(); }, "a=1 a=2 b=3 b=4 ", "16384+4095 "},
    {"TailTorn", [](std::string& log) { log[4 * kPage + 40] ^= 1; }, "a=1 a=2 b=3 b=4 ", "16384+4096 "},
    {"ZerosAfterTail", [](std::string& log) { log.resize(7 * kPage); }, "a=1 a=2 a=5 b=3 b=4 ", "20480+8192 "},
    {"StalePageAfterTail", [](std::string& log) { log += log.substr(0, kPage); }, "a=1 a=2 a=5 b=3 b=4 ",
     "20480+4096 "},
    {"PaddingDamaged", [](std::string& log) { log[2 * kPage - 1] = 1; }, "a=1 a=2 a=5 b=3 b=4 ", ""},
    {"MiddleCorrupt", [](std::string& log) { log[kPage + 40] ^= 1; }, "a=1 a=5 b=3 b=4 ", "4096+4096 "},
    {"MiddleSizeHuge", [](std::string& log) { log.replace(kPage + 8, 8, 8, '\xff'); }, "a=1 a=5 b=3 b=4 ",
     "4096+4096 "},
    {"MiddleUnreadable", [](std::string&) {}, "a=1 a=5 b=3 b=4 ", "4096+0 ", kPage},
    {"MiddleAndTail", [](std::string& log) { log[kPage] = log[4 * kPage] = 0; }, "a=1 b=3 b=4 ",
     "16384+4096 4096+4096 "},
    {"SensorNameLost", [](std::string& log) { log[2 * kPage + 40] ^= 1; }, "a=1 a=2 a=5 lost-1=4 ", "8192+4096 "},
    {"TableNameLost", [](std::string& log) { log[40] ^= 1; }, "b=3 b=4 lost-0=2 lost-0=5 ", "0+4096 "},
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
  SimulatedStore store(disk);
  EXPECT_EQ(readings_of(store), GetParam().survivors);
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

}  // namespace
}  // namespace weft
