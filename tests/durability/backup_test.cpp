#include <gmock/gmock.h>

#include "store/local/backup/backup_folder.hpp"
#include "tests/durability/workload.hpp"

namespace weft {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

class Backup : public testing::Test {
 protected:
  /// Pieces of seven bytes end at every place in a file's line.
  CopyReport back_up(PinnedFiles& files) {
    BackupFolder folder({target, "/backup"});
    for (std::string piece; files.back_up(folder.held(), piece); piece.clear()) {
      for (size_t at = 0; at < piece.size(); at += piece_bytes) folder.receive(piece.substr(at, piece_bytes));
    }
    return folder.finish();
  }
  CopyReport back_up(SimulatedStore& from) { return back_up(*from->pin_files()); }

  static Facts restored(const DiskImage& image) {
    const auto disk = std::make_shared<SimulatedDisk>(image);
    EXPECT_THAT(restore_backup({disk, "/backup"}, {disk, "/restored"}).damaged, testing::IsEmpty());
    return SimulatedStore(disk, false, "/restored").facts();
  }

  void write(SimulatedStore& to) { write_step(random).run(to); }

  Random random{1};
  size_t piece_bytes = 7;
  std::shared_ptr<SimulatedDisk> source = std::make_shared<SimulatedDisk>();
  std::shared_ptr<SimulatedDisk> target = std::make_shared<SimulatedDisk>();
  SimulatedStore store{source};
};

TEST_F(Backup, HoldsTheMomentAtWhichItBegan) {
  write(store);
  const Facts then = store.facts();
  const auto pinned = store->pin_files();
  write(store);
  store->drop_namespace("home");
  store->compact();
  back_up(*pinned);
  EXPECT_EQ(restored(target->image()), then);
}

TEST_F(Backup, CopiesOnlyWhatIsNewOrHasRottedAndDropsWhatIsGone) {
  write(store);
  EXPECT_EQ(back_up(store).copied_files, 4);
  EXPECT_EQ(back_up(store).copied_files, 0);
  write(store);
  EXPECT_EQ(back_up(store).kept_files, 4);
  target->between_calls([](DiskImage& image) { image.replace("/backup/00000002.by_time", "rot"); });
  EXPECT_EQ(back_up(store).copied_files, 1);
  store->compact();
  back_up(store);
  EXPECT_EQ(target->image().files().size(), source->image().files().size());
  EXPECT_EQ(restored(target->image()), store.facts());
}

TEST_F(Backup, IsTheOldOneOrTheNewWhereverThePowerIsCut) {
  write(store);
  piece_bytes = 4096;
  back_up(store);
  const Facts before = store.facts();
  write(store);
  store->compact();
  const Facts after = store.facts();

  std::vector<DiskImage> images;
  target->oversee([&](const DiskCall& call, const DiskImage& image) {
    for (int cut = 0; cut < 4 && call.kind > DiskCall::Read; ++cut) images.push_back(image.after_power_cut(random));
    return Outcome::Done;
  });
  back_up(store);
  EXPECT_EQ(restored(target->image().after_power_cut(random)), after);
  for (const DiskImage& image : images) {
    ASSERT_THAT(restored(image), testing::AnyOf(before, after));
    target = std::make_shared<SimulatedDisk>(image);
    back_up(store);
    ASSERT_EQ(restored(target->image()), after);
  }
}

TEST_F(Backup, NeedsItsOwnSyncs) {
  write(store);
  SimulatedDisk::activity = "backup";
  for (const std::string site : {"new incoming", "names at backup"}) {
    target = std::make_shared<SimulatedDisk>();
    bool is_spoilt = false;
    target->oversee([&](const DiskCall& call, const DiskImage& image) {
      for (int cut = 0; cut < 8; ++cut) {
        const auto files = image.after_power_cut(random).files();
        const auto segments = files.find("/backup/00000002.by_time");
        const bool is_whole = segments != files.end() && segments->second == image.bytes(segments->first);
        is_spoilt = is_spoilt || (files.contains("/backup/manifest.a") && !is_whole);
      }
      return call.sync_site == site ? Outcome::Ignored : Outcome::Done;
    });
    piece_bytes = 4096;
    back_up(store);
    EXPECT_TRUE(is_spoilt) << site;
  }
}

TEST_F(Backup, OfAStoreThatCannotFlushTakesItsLog) {
  write(store);
  store->flush();
  write(store);
  source->oversee([](const DiskCall& call, const DiskImage&) {
    return call.kind > DiskCall::Read ? Outcome::NoSpace : Outcome::Done;
  });
  back_up(store);
  EXPECT_EQ(restored(target->image()), store.facts());
}

TEST_F(Backup, OfADamagedTwinIsMadeAndSaysSo) {
  write(store);
  store->flush();
  source->between_calls([](DiskImage& image) { image.replace("/srv/data/00000002.by_sensor", ""); });
  EXPECT_EQ(back_up(store).damaged.at(0).file, "00000002.by_sensor");
  restore_backup({target, "/backup"}, {target, "/restored"});
  EXPECT_EQ(SimulatedStore(target, false, "/restored").facts(), store.facts());
}

TEST_F(Backup, OfADyingDiskDoesNotReplaceAGoodOne) {
  write(store);
  back_up(store);
  const Facts before = store.facts();
  store->compact();
  source->oversee([](const DiskCall& call, const DiskImage&) {
    return call.kind == DiskCall::Read && call.path.find(".by_") != std::string::npos ? Outcome::InputOutputError
                                                                                      : Outcome::Done;
  });
  EXPECT_THAT([&] { back_up(store); }, ThrowsMessage<Error>(HasSubstr("stays the earlier backup")));
  EXPECT_EQ(restored(target->image()), before);
}

TEST_F(Backup, GoesOnFromARestoredStoreWithoutMistakingItsFiles) {
  write(store);
  back_up(store);
  const auto elsewhere = std::make_shared<SimulatedDisk>(target->image());
  restore_backup({elsewhere, "/backup"}, {elsewhere, "/restored"});
  write(store);
  back_up(store);

  SimulatedStore fork(elsewhere, false, "/restored");
  EXPECT_THAT([&] { back_up(fork); }, ThrowsMessage<Error>(HasSubstr("a later state of the store")));
  write(fork);
  back_up(fork);
  EXPECT_EQ(restored(target->image()), fork.facts());
}

TEST_F(Backup, RemovesNoFileThatItDidNotWrite) {
  write(store);
  back_up(store);
  const auto put = [&](const std::string& name, std::string_view bytes) {
    target->create("/backup/" + name)->append(bytes);
  };
  for (const char* name : {"notes.txt", "20240101.by_time", "20240101.catalog.a"}) put(name, "mine");
  store->compact();
  back_up(store);
  for (const char* name : {"notes.txt", "20240101.by_time", "20240101.catalog.a"})
    EXPECT_EQ(target->image().bytes(std::string("/backup/") + name), "mine");

  for (const std::string& bytes : {std::string(), std::string(4096, '\0'), std::string("WFTL")}) {
    put("20240102.log", bytes);
    EXPECT_THAT([&] { back_up(store); }, ThrowsMessage<Error>(HasSubstr("20240102.log is not this backup's")));
    EXPECT_EQ(target->image().bytes("/backup/20240102.log"), bytes);
  }
}

TEST_F(Backup, NeverReplacesOtherData) {
  write(store);
  back_up(store);
  const auto files = target->image().files();
  SimulatedStore other(std::make_shared<SimulatedDisk>());
  EXPECT_THAT([&] { back_up(other); }, ThrowsMessage<Error>(HasSubstr("another store")));
  EXPECT_THAT([&] { restore_backup({target, "/backup"}, {target, "/backup"}); },
              ThrowsMessage<Error>(HasSubstr("already")));
  EXPECT_THAT([&] { restore_backup({target, "/none"}, {target, "/new"}); },
              ThrowsMessage<Error>(HasSubstr("no manifest")));
  for (const char* answer :
       {"<html>\n", "../manifest.a 1\n", "00000002.by_time 3\n", "manifest.a\n", "manifest.a x\n"}) {
    EXPECT_THAT([&] { BackupFolder({target, "/backup"}).receive(answer); },
                ThrowsMessage<Error>(HasSubstr("not a backup")));
  }
  EXPECT_EQ(target->image().files(), files);
}

}  // namespace
}  // namespace weft
