#include <algorithm>
#include <future>
#include <memory>
#include <vector>

#include <gtest/gtest.h>

#include "daemon/forward/journal.hpp"
#include "tests/durability/simulated_store.hpp"

namespace weft::forward {
namespace {

const std::vector<ForwardSettings> kDestinations{{.url = "http://centre"}};

/// A store and its journal, with no sender: all that is written stays owed.
struct Site {
  explicit Site(const std::shared_ptr<SimulatedDisk>& disk)
      : store(disk),
        journal(*store.operator->(), JournalFile(disk, SimulatedStore::kFolder), kDestinations, store.budget()) {}

  WriteResult write(const std::string& sensor, Time time) {
    Batch batch;
    const uint32_t table = batch.add_table({});
    batch.add_cell(batch.add_column(table, "v"), Value::of_int(1));
    batch.end_row(batch.add_sensor(table, sensor), time, 1);
    std::promise<WriteResult> result;
    journal.write(batch, {}, [&](WriteResult done) { result.set_value(std::move(done)); });
    return result.get_future().get();
  }

  bool owes(std::string_view sensor, Time time) {
    TableBacklog& table = journal.queues().front().older.tables[{}];
    const auto exact = table.sensors.find(sensor);
    return (exact != table.sensors.end() && exact->second.times.contains({time, time})) ||
           std::ranges::any_of(table.sweeps, [&](const Sweep& sweep) {
             return sweep.has(checksum(sensor)) && sweep.times.contains({time, time});
           });
  }

  /// Returns how many readings it looked at.
  size_t expect_all_owed() {
    if (store->namespaces().empty() || store->tables("default").empty()) return 0;
    const auto view = store->read({});
    const Selection all{view->sensors({}), view->columns(), {}};
    size_t readings = 0;
    for (const auto scan = view->scan({.selection = all}); const auto step = scan->next();) {
      for (size_t row = 0; row < step->chunk.size(); ++row, ++readings) {
        EXPECT_TRUE(owes(view->sensor_name(all.sensors[step->chunk.sensors[row]]), step->chunk.times[row]));
      }
    }
    return readings;
  }

  SimulatedStore store;
  Journal journal;
};

TEST(ForwardJournal, OwesEveryStoredReadingAfterAPowerCutAtAnyMoment) {
  Random random(1);
  const auto disk = std::make_shared<SimulatedDisk>();
  std::vector<DiskImage> moments;
  disk->oversee([&](const DiskCall& call, const DiskImage& image) {
    if (call.kind > DiskCall::Read) moments.push_back(image);
    return Outcome::Done;
  });
  for (int start = 0; start < 3; ++start) {
    Site site(disk);
    for (int write = 0; write < 12; ++write) {
      const auto age = static_cast<Duration>(random() % 2 == 0 ? random() % 60 : random() % 30'000'000) * kSecond;
      ASSERT_FALSE(site.write(std::to_string(random() % 6), StillClock::kNow - age).failure);
    }
  }
  size_t readings = 0;
  for (const DiskImage& moment : moments) {
    readings += Site(std::make_shared<SimulatedDisk>(moment.after_power_cut(random))).expect_all_owed();
  }
  EXPECT_GT(readings, 1000);
}

TEST(ForwardJournal, RefusesAWriteThatItCannotNoteAndRecoversByItself) {
  const auto disk = std::make_shared<SimulatedDisk>();
  Site site(disk);
  disk->oversee([](const DiskCall& call, const DiskImage&) {
    const bool is_journal = call.path.find("forward.journal") != std::string::npos;
    return is_journal && call.kind == DiskCall::Sync ? Outcome::InputOutputError : Outcome::Done;
  });
  for (int attempt = 0; attempt < 2; ++attempt) {
    const WriteResult result = site.write("lost", StillClock::kNow);
    EXPECT_TRUE(result.failure && result.failure->fault() == Fault::Unavailable);
  }
  disk->oversee([](const DiskCall&, const DiskImage&) { return Outcome::Done; });
  ASSERT_FALSE(site.write("kept", StillClock::kNow).failure);

  Random random(1);
  Site restarted(std::make_shared<SimulatedDisk>(disk->image().after_power_cut(random)));
  EXPECT_EQ(restarted.expect_all_owed(), 1);
  EXPECT_FALSE(restarted.owes("kept", StillClock::kNow - kDay));
}

}  // namespace
}  // namespace weft::forward
