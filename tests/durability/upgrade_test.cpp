#include <fstream>
#include <sstream>

#include <gmock/gmock.h>

#include "store/local/backup/backup_folder.hpp"
#include "tests/durability/simulated_store.hpp"

namespace weft {
namespace {

DiskImage disk_with(const std::string& fixture, const std::string& folder) {
  SimulatedDisk disk;
  for (const char* directory : {"/srv", folder.c_str()}) disk.create_directory(directory);
  for (const auto& entry : std::filesystem::directory_iterator(std::filesystem::path(WEFT_FIXTURES) / fixture)) {
    std::ostringstream bytes;
    bytes << std::ifstream(entry.path(), std::ios::binary).rdbuf();
    const auto file = disk.create(folder / entry.path().filename());
    file->append(bytes.str());
    file->sync();
  }
  for (const char* directory : {"/", "/srv", folder.c_str()}) disk.sync_directory(directory);
  return disk.image();
}

std::set<int> formats_in(const DiskImage& image) {
  std::set<int> formats;
  for (const auto& file : image.files()) formats.insert(file.second.at(4));
  return formats;
}

/// 413 readings of 9 columns, of which 102 leave one out; the namespace, the table, and one setting.
constexpr size_t kFacts = 413 * 9 - 103 + 3;

TEST(Upgrade, FromFormat1LosesNothingWhereverThePowerIsCut) {
  const DiskImage original = disk_with("format-1", SimulatedStore::kFolder);
  const Facts facts = SimulatedStore(std::make_shared<SimulatedDisk>(original)).facts();
  ASSERT_EQ(facts.size(), kFacts);

  Random random(1);
  std::vector<DiskImage> cuts;
  const auto disk = std::make_shared<SimulatedDisk>(original);
  disk->oversee([&](const DiskCall& call, const DiskImage& image) {
    if (call.kind > DiskCall::Read) cuts.push_back(image.after_power_cut(random));
    return Outcome::Done;
  });
  SimulatedStore store(disk);
  store.wait(kHour);
  EXPECT_EQ(formats_in(disk->image()), std::set{2});
  EXPECT_EQ(store.facts(), facts);
  for (const DiskImage& cut : cuts) {
    SimulatedStore restarted(std::make_shared<SimulatedDisk>(cut));
    ASSERT_EQ(restarted.facts(), facts);
    ASSERT_EQ(restarted.damage(), "");
  }
}

TEST(Upgrade, WaitsForRoomOnAFullDisk) {
  DiskImage image = disk_with("format-1", SimulatedStore::kFolder);
  image.total_bytes = 64 * kMiB;
  const auto disk = std::make_shared<SimulatedDisk>(image);
  disk->fill();
  SimulatedStore store(disk);
  store.wait(kHour);
  EXPECT_EQ(store.facts().size(), kFacts);
  disk->unfill();
  store.wait(kHour);
  EXPECT_EQ(formats_in(disk->image()), std::set{2});
  EXPECT_EQ(store.facts().size(), kFacts);
  EXPECT_THAT(store->problems(), testing::IsEmpty());
}

TEST(Upgrade, AFormat1BackupIsRestoredWholeAndCanBeBroughtUpToDate) {
  const auto disk = std::make_shared<SimulatedDisk>(disk_with("format-1-backup", "/srv/backup"));
  EXPECT_THAT(restore_backup({disk, "/srv/backup"}, {disk, SimulatedStore::kFolder}).damaged, testing::IsEmpty());
  SimulatedStore store(disk);
  EXPECT_EQ(store.facts(),
            SimulatedStore(std::make_shared<SimulatedDisk>(disk_with("format-1", SimulatedStore::kFolder))).facts());

  store.wait(kHour);
  {
    BackupFolder folder({disk, "/srv/backup"});
    const auto files = store->pin_files();
    for (std::string piece; files->back_up(folder.held(), piece); piece.clear()) folder.receive(piece);
    folder.finish();
  }
  EXPECT_EQ(formats_in(disk->image()), std::set{2});
}

}  // namespace
}  // namespace weft
