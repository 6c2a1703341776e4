#include "store/local/scan/newest_cache.hpp"

#include <gmock/gmock.h>

#include "store/model/limits.hpp"

namespace weft {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

class NewestCells : public testing::Test {
 protected:
  Snapshot snapshot(uint64_t generation, uint64_t deletes = 0, uint32_t table = 0) {
    return {{std::make_shared<TableCatalog>(TableId{table}, TableName{}, catalog_memory)},
            std::make_shared<TableContents>(TableContents{.deletes = deletes}),
            generation};
  }

  static Selection first_sensors(uint32_t count) {
    Selection selection{.columns = {ColumnId{0}}};
    for (uint32_t sensor = 0; sensor < count; ++sensor) selection.sensors.push_back(SensorId{sensor});
    return selection;
  }

  /// Each sensor has one cell, at the time 100 plus its number.
  void put(const Snapshot& snapshot, uint32_t sensors) {
    Chunk newest{.columns = {{}}};
    for (uint32_t sensor = 0; sensor < sensors; ++sensor) {
      newest.columns[0].append(sensor, Value::of_string("on"));
      newest.sensors.push_back(sensor);
      newest.times.push_back(100 + sensor);
    }
    cache.put(snapshot, first_sensors(sensors), newest);
  }

  std::vector<uint32_t> missing(const Snapshot& snapshot, uint32_t sensors) {
    std::vector<uint32_t> positions;
    found = cache.get(snapshot, IndexedSelection(first_sensors(sensors)), positions);
    return positions;
  }

  MemoryBudget budget{64 * kMiB};
  MemoryPool& catalog_memory = budget.catalog;
  MemoryPool memory{64 * kKiB};
  NewestCache cache{memory};
  Chunk found;
};

TEST_F(NewestCells, AreKnownOfTheSensorsThatWereAskedFor) {
  put(snapshot(1), 2);
  EXPECT_THAT(missing(snapshot(1), 3), ElementsAre(2));
  EXPECT_THAT(found.times, ElementsAre(100, 101));
  EXPECT_EQ(found.columns.at(0).value(1).text, "on");
}

TEST_F(NewestCells, ServeNoOtherTableGenerationOrStateOfDeletes) {
  put(snapshot(2), 1);
  EXPECT_THAT(missing(snapshot(2, 0, 1), 1), ElementsAre(0));
  EXPECT_THAT(missing(snapshot(1), 1), ElementsAre(0));
  EXPECT_THAT(missing(snapshot(3), 1), ElementsAre(0));
  EXPECT_THAT(missing(snapshot(2, 1), 1), ElementsAre(0));
}

TEST_F(NewestCells, AreNotTakenFromAQueryThatBeganBeforeADelete) {
  put(snapshot(1, 1), 1);
  put(snapshot(1, 0), 2);
  EXPECT_THAT(missing(snapshot(1, 1), 2), ElementsAre(1));
}

TEST_F(NewestCells, FollowAFlushAndAreNotTakenFromAQueryThatBeganBeforeIt) {
  put(snapshot(1), 1);
  Slabs slabs(kMiB);
  cache.add_flush(Memtable(budget.memtables, slabs), 2);
  put(snapshot(1), 2);
  EXPECT_THAT(missing(snapshot(2), 2), ElementsAre(1));
}

TEST_F(NewestCells, KeepToHalfOfTheirMemoryAtTheCostOfOtherTables) {
  put(snapshot(1), 100);
  EXPECT_THAT(missing(snapshot(1), 100), IsEmpty());
  put(snapshot(1, 0, 1), 1000);
  EXPECT_EQ(missing(snapshot(1), 100).size(), 100);
  EXPECT_LT(missing(snapshot(1, 0, 1), 1000).size(), 900);
  EXPECT_LE(memory.used_bytes(), 32 * kKiB);
}

}  // namespace
}  // namespace weft
