#include <gmock/gmock.h>

#include "store/disk/checked_file.hpp"
#include "store/local/backup/pinned_folder.hpp"
#include "store/local/segment/manifest.hpp"
#include "tests/durability/simulated_store.hpp"

namespace weft {
namespace {

using testing::HasSubstr;

const TableName kTable{"home", "air"};
const std::string kFolder = SimulatedStore::kFolder;

std::string damage_at_rest(const DiskImage& image) {
  std::string problems;
  const auto disk = std::make_shared<SimulatedDisk>(image);
  for (const auto files = pin_resting_folder({disk, kFolder}); const auto part = files->verify();)
    problems += part->problem;
  return problems;
}

/// A folder with nothing left to merge, so that only a repair can make the store write a segment.
class Damage : public testing::Test {
 protected:
  static DiskImage folder_with(const std::string& word) {
    const auto disk = std::make_shared<SimulatedDisk>();
    SimulatedStore store(disk);
    Random random(1);
    std::vector<Cell> cells{{kTable, "hall", "state", StillClock::kNow, word},
                            {{"home", "water"}, "tap", "flow", StillClock::kNow, "7"}};
    for (Time second = 1; second <= 40; ++second) {  // Enough noise for a frame outside the block's head.
      cells.push_back({kTable, second % 2 == 0 ? "hall" : "loft", "noise", StillClock::kNow - second * kSecond,
                       std::to_string(random() >> 32U)});
    }
    store.write(cells);
    store->compact();
    return disk->image();
  }

  [[nodiscard]] std::string path_of(std::string_view ending) const {
    for (const auto& file : intact.files()) {
      if (file.first.ends_with(ending)) return file.first;
    }
    throw std::logic_error("no such file");
  }

  [[nodiscard]] static DiskImage flipped(DiskImage image, const std::string& path, size_t at) {
    std::string bytes = image.bytes(path);
    bytes[at] = static_cast<char>(bytes[at] ^ 1 << at % 8);
    image.replace(path, bytes);
    return image;
  }

  void expect_repair(const DiskImage& image, bool is_queried_first) {
    EXPECT_NE(damage_at_rest(image), "");
    const auto disk = std::make_shared<SimulatedDisk>(image);
    SimulatedStore store(disk);
    if (is_queried_first) {
      EXPECT_EQ(store.facts(), facts);
    }
    store->compact();
    EXPECT_EQ(store.facts(), facts);
    EXPECT_EQ(damage_at_rest(disk->image()), "");
  }

  DiskImage intact = folder_with("open");
  Facts facts = SimulatedStore(std::make_shared<SimulatedDisk>(intact)).facts();
};

TEST_F(Damage, ToAnyOneByteChangesNoAnswerAndIsRepaired) {
  ASSERT_EQ(intact.files().size(), 6);
  ASSERT_EQ(facts.size(), 45);
  for (const auto& [path, bytes] : intact.files()) {
    for (size_t at = 0; at < bytes.size() && !HasFailure(); ++at) {
      SCOPED_TRACE(fmt::format("{} at {}", path, at));
      expect_repair(flipped(intact, path, at), true);
    }
  }
}

TEST_F(Damage, AMissingOrTruncatedCopyIsRebuiltThoughNoQueryMetIt) {
  for (const auto& [path, bytes] : intact.files()) {
    SCOPED_TRACE(path);
    DiskImage image = intact;
    for (const size_t size : {size_t{0}, size_t{8}, bytes.size() / 2, bytes.size() - 1}) {
      image.replace(path, bytes.substr(0, size));
      expect_repair(image, false);
    }
    image.lose(path);
    expect_repair(image, true);
  }
}

TEST_F(Damage, IsFoundAndRepairedByTheScrubOfARunningStore) {
  const auto disk = std::make_shared<SimulatedDisk>(intact);
  SimulatedStore store(disk);
  disk->between_calls([&](DiskImage& image) {
    for (const char* ending : {"by_time", "catalog.a", "manifest.b"}) image = flipped(image, path_of(ending), 20);
  });
  store.wait(kHour);
  EXPECT_EQ(damage_at_rest(disk->image()), "");
  EXPECT_EQ(store.facts(), facts);
}

TEST_F(Damage, LookingForItWritesNothing) {
  const auto disk = std::make_shared<SimulatedDisk>(intact);
  SimulatedStore store(disk);
  disk->oversee([](const DiskCall& call, const DiskImage&) {
    EXPECT_LE(call.kind, DiskCall::Read) << call.path;
    return Outcome::Done;
  });
  store->compact();
  EXPECT_EQ(store.damage(), "");
}

TEST_F(Damage, ToBothTwinsIsAnErrorAndNeverAWrongAnswer) {
  SimulatedStore store(
      std::make_shared<SimulatedDisk>(flipped(flipped(intact, path_of("by_time"), 20), path_of("by_sensor"), 20)));
  EXPECT_THAT([&] { (void)store.facts(); }, testing::ThrowsMessage<Error>(HasSubstr("restore a backup")));
  EXPECT_THAT(store.damage(), HasSubstr("and its twin"));
  store.write({{{"new", "table"}, "s", "c", StillClock::kNow, "1"}});
}

TEST_F(Damage, TwinsThatDifferBehindGoodChecksumsFailVerification) {
  DiskImage image = intact;
  image.replace(path_of("by_time"), folder_with("shut").bytes(path_of("by_time")));
  EXPECT_THAT(damage_at_rest(image), HasSubstr("are not the same as"));
}

TEST_F(Damage, AFolderThatCannotBeUnderstoodIsRefusedUntouched) {
  const auto expect_refusal = [](const DiskImage& image, const std::string& message) {
    const auto disk = std::make_shared<SimulatedDisk>(image);
    EXPECT_THAT([&] { SimulatedStore{disk}; }, testing::ThrowsMessage<Error>(HasSubstr(message)));
    EXPECT_EQ(disk->image().files(), image.files());
  };
  for (const std::string kind : {"manifest", "catalog"}) {
    expect_refusal(flipped(flipped(intact, path_of(kind + ".a"), 12), path_of(kind + ".b"), 12), "restore a backup");
  }
  DiskImage image = intact;
  image.lose(path_of("manifest.a"));
  image.lose(path_of("manifest.b"));
  expect_refusal(image, "restore a backup");

  for (const char* copy : {"manifest.a", "manifest.b"}) {
    ByteWriter newer;
    newer.raw("WFTM");
    newer.fixed<uint32_t>(kFormatVersion + 1);
    newer.raw("whatever comes next");
    newer.append_checksum(0);
    image = intact;
    image.replace(path_of(copy), std::string(newer.view()));
    expect_refusal(image, "upgrade Weft");
  }
}

}  // namespace
}  // namespace weft
