#include <thread>

#include <gtest/gtest.h>

#include "store/model/buckets.hpp"
#include "tests/store/scratch_store.hpp"

namespace weft {
namespace {

/// Sensors s000 and up, read every ten seconds until today. Each value is its reading's number.
void write_fleet(ScratchStore& store, int sensors, int readings) {
  std::vector<std::pair<CellKey, CellValue>> cells;
  for (int reading = 0; reading < readings; ++reading) {
    for (int sensor = 0; sensor < sensors; ++sensor) {
      cells.push_back(
          {{fmt::format("s{:03}", sensor), kToday - (readings - reading) * 10 * kSecond, "v"}, 1.0 * reading});
    }
  }
  ASSERT_FALSE(store.write(cells).failure);
}

ScanCost cost_of(const TableView& view, ScanRequest request) {
  const auto scan = view.scan(std::move(request));
  while (scan->next()) {
  }
  return scan->cost();
}

std::vector<std::string> names_of(const TableView& view, const SensorSelector& selector) {
  std::vector<std::string> names;
  for (const SensorId sensor : view.sensors(selector)) names.emplace_back(view.sensor_name(sensor));
  return names;
}

TEST(Store, ReadsEachQuestionFromTheCheaperTable) {
  ScratchStore store(16 * kMiB);
  write_fleet(store, 200, 1000);
  store->compact();
  const auto view = store->read({});
  const Selection one_sensor{view->sensors({.ids = {"s123"}}), {ColumnId{0}}, {}};
  const Selection one_minute{view->sensors({}), {ColumnId{0}}, {kToday - kHour, kToday - kHour + kMinute}};
  for (const auto& [selection, cheaper, dearer] : {std::tuple{one_sensor, KeyOrder::BySensor, KeyOrder::ByTime},
                                                   std::tuple{one_minute, KeyOrder::ByTime, KeyOrder::BySensor}}) {
    const ScanCost chosen = cost_of(*view, {.selection = selection, .order = dearer});
    EXPECT_EQ(chosen.via, cheaper);
    EXPECT_LE(chosen.blocks_read, 3);
    EXPECT_GT(cost_of(*view, {.selection = selection, .order = dearer, .via = dearer}).bytes_read,
              8 * chosen.bytes_read);
  }
}

TEST(Store, AnswersFromStatisticsOnlyWhereNothingOverlaps) {
  ScratchStore store(16 * kMiB);
  write_fleet(store, 1, 40000);
  store->compact();
  store.write({{{"s000", kToday - 10 * kSecond, "v"}, 0.0}});
  const auto view = store->read({});
  Totals totals;

  const Buckets all_time = Buckets::single({});
  const auto scan = view->scan({.selection = everything_in(*view), .buckets = &all_time});
  while (const auto step = scan->next()) {
    for (const Summary& summary : step->summaries) totals.add(summary.totals);
    for (const Column& column : step->chunk.columns) totals.add(ValueType::Float, column.bits);
  }
  EXPECT_EQ(totals.count, 40000);
  EXPECT_EQ(totals.sum(), Value::of_float(799'940'001));
  EXPECT_EQ(totals.max, Value::of_float(39998));
  EXPECT_LE(scan->cost().blocks_read, 2);
  EXPECT_GE(scan->cost().blocks_skipped, 4);
}

TEST(Store, FiltersSkipBlocksByTheirBounds) {
  ScratchStore store(16 * kMiB);
  write_fleet(store, 1, 80000);
  store->compact();
  const auto view = store->read({});
  const ScanCost cost =
      cost_of(*view, {.selection = everything_in(*view), .filters = {{0, Comparison::Less, Value::of_int(3), "3"}}});
  EXPECT_EQ(cost.blocks_read, 1);
  EXPECT_GE(cost.blocks_skipped, 9);
}

TEST(Store, AViewDoesNotSeeLaterWritesDeletesOrCompactions) {
  ScratchStore store;
  store.write({{{"a", 1, "v"}, 1.0}});
  store->flush();
  store.write({{{"a", 2, "v"}, 2.0}});
  const auto view = store->read({});
  store.write({{{"a", 2, "v"}, 3.0}});
  store->erase(
      {}, [](const TableView& now) { return Deletion{{now.sensors({}), {ColumnId{0}}, {1, 1}}, {}, {}}; }, false);
  store->compact();
  EXPECT_EQ(store.read_all(), (Cells{{{"a", 2, "v"}, 3.0}}));

  const Selection selection = everything_in(*view);
  Cells cells;
  for (const auto scan = view->scan({.selection = selection}); const auto step = scan->next();) {
    add_cells(*view, selection, step->chunk, cells);
  }
  EXPECT_EQ(cells, (Cells{{{"a", 1, "v"}, 1.0}, {{"a", 2, "v"}, 2.0}}));
}

TEST(Store, RefusesRowsByNameAndKeepsTheRest) {
  ScratchStore store;
  store.options.limits.table_columns = 2;
  store.restart();
  store.configure(
      [](TableSettings& settings) { settings = {.retention = 7 * kDay, .strict = true, .families = {{"", {}}}}; });
  const WriteResult result = store.write({{{"a", kToday, "x"}, 1.0},
                                          {{"b", kToday + 31 * kDay, "x"}, 2.0},
                                          {{"c", kToday - 8 * kDay, "x"}, 3.0},
                                          {{"d", kToday, "odd:x"}, 4.0},
                                          {{"e", kToday, "y"}, 5.0},
                                          {{"f", kToday, "z"}, 6.0}});
  const std::vector<std::pair<uint32_t, std::string>> expected{
      {1, "max_future"}, {2, "retention"}, {3, "strict"}, {5, "limit of 2 columns"}};
  ASSERT_EQ(result.refused.size(), expected.size());
  for (size_t i = 0; i < expected.size(); ++i) {
    EXPECT_EQ(result.refused[i].row, expected[i].first);
    EXPECT_NE(result.refused[i].reason->find(expected[i].second), std::string::npos) << *result.refused[i].reason;
  }
  EXPECT_EQ(names_of(*store->read({}), {}), (std::vector<std::string>{"a", "e"}));
}

TEST(Store, PastTheBudgetRefusesOnlyNewSensorsAndNamesTheCause) {
  ScratchStore store(4 * kMiB);
  std::vector<std::pair<CellKey, CellValue>> cells;
  for (int i = 0; i < 20000; ++i) cells.push_back({{fmt::format("request={},site=north", i), kToday, "v"}, 1.0});
  const WriteResult result = store.write(cells);
  ASSERT_FALSE(result.refused.empty());
  EXPECT_NE(result.refused[0].reason->find("\"request\""), std::string::npos) << *result.refused[0].reason;
  EXPECT_TRUE(store.write({{{"request=0,site=north", kToday + 1, "v"}, 2.0}}).refused.empty());
}

TEST(Store, FindsSensorsByAttributesAsTheyChange) {
  ScratchStore store;
  for (const char* sensor : {"kind=fan,room=lab", "kind=fan,room=hall", "kind=pump,room=lab", "spare"}) {
    store.write({{{sensor, kToday, "v"}, 1.0}});
  }
  const SensorSelector fans{.attributes = {{"kind", "fan"}, {"room", "lab"}, {"room", "attic"}}};
  EXPECT_EQ(names_of(*store->read({}), fans), (std::vector<std::string>{"kind=fan,room=lab"}));
  store->set_attributes({}, "spare", {{"kind", "fan"}, {"room", "attic"}});
  store->set_attributes({}, "kind=fan,room=lab", {{"room", "hall"}});
  EXPECT_EQ(names_of(*store->read({}), fans), (std::vector<std::string>{"spare"}));
  store.restart();
  EXPECT_EQ(names_of(*store->read({}), fans), (std::vector<std::string>{"spare"}));
  store->set_attributes({}, "kind=fan,room=lab", {{"room", std::nullopt}});
  EXPECT_EQ(names_of(*store->read({}), fans), (std::vector<std::string>{"kind=fan,room=lab", "spare"}));
}

TEST(Store, YearsOfSlowReadingsAreFlushedAsAFewSegments) {
  ScratchStore store;
  std::vector<std::pair<CellKey, CellValue>> cells;
  for (int day = 0; day < 20 * 365; ++day) cells.push_back({{"a", kToday - day * kDay, "v"}, 1.0 * day});
  store.write(cells);
  store->flush();
  EXPECT_EQ(store.metric("weft_store_segments"), 4);  // Those years reach into four of the widest windows.
  for (const KeyOrder via : {KeyOrder::BySensor, KeyOrder::ByTime}) EXPECT_EQ(store.read_all(via).size(), 7300);
}

TEST(Store, AStrayDateIsFlushedApartAndMergedUnasked) {
  ScratchStore store;
  store.write({{{"a", kToday - 30 * kDay, "v"}, 1.0}, {{"a", kToday, "v"}, 2.0}});
  store->flush();
  EXPECT_EQ(store.metric("weft_store_segments"), 2);
  EXPECT_TRUE(store.eventually([&] { return store.metric("weft_store_segments") == 1; }));
  EXPECT_EQ(store.read_all().size(), 2);
}

TEST(Store, DeletesAndRetentionGiveSpaceBackUnasked) {
  ScratchStore store;
  store.configure([](TableSettings& settings) { settings.retention = kDay; });
  write_fleet(store, 4, 1000);
  store->erase(
      {}, [](const TableView& view) { return Deletion{{view.sensors({.ids = {"s001"}}), {ColumnId{0}}, {}}, {}, {}}; },
      false);
  EXPECT_EQ(names_of(*store->read({}), {}), (std::vector<std::string>{"s000", "s002", "s003"}));
  EXPECT_TRUE(store.eventually([&] { return store.metric("weft_store_cells") == 3000; }));
  store.clock->passed += kDay;
  EXPECT_TRUE(store.read_all().empty());
  EXPECT_TRUE(store.eventually([&] { return store.metric("weft_store_segments") == 0; }));
}

TEST(Store, AJumpOfTheClockExpiresNothingUntilItHasStoodForADay) {
  ScratchStore store;
  store.configure([](TableSettings& settings) { settings.retention = 7 * kDay; });
  store.write({{{"a", kToday, "v"}, 1.0}});
  store.clock->date += 3650 * kDay;
  store->compact();
  store.restart();
  EXPECT_EQ(store.read_all().size(), 1);
  store.clock->passed += 25 * kHour;
  EXPECT_TRUE(store.read_all().empty());
}

TEST(Store, WhatExpiredWhileItWasIdleStaysHiddenAfterARestart) {
  ScratchStore store;
  store.configure([](TableSettings& settings) { settings.retention = 30 * kDay; });
  store.write({{{"a", kToday - 29 * kDay, "v"}, 1.0}, {{"a", kToday, "v"}, 2.0}});
  store->compact();
  store.clock->passed += 2 * kDay;
  store.restart();
  EXPECT_EQ(store.read_all(), (Cells{{{"a", kToday, "v"}, 2.0}}));
}

TEST(Store, ADroppedTableComesBackEmpty) {
  ScratchStore store;
  store.write({{{"a", kToday, "v"}, 1.0}});
  store->flush();
  store.write({{{"b", kToday, "v"}, 2.0}});
  store->drop_table({});
  EXPECT_THROW(static_cast<void>(store->read({})), Error);
  store.write({{{"c", kToday, "w"}, 3.0}});
  store.restart();
  EXPECT_EQ(store.read_all(), (Cells{{{"c", kToday, "w"}, 3.0}}));
  EXPECT_EQ(store.metric("weft_store_segments"), 1);
}

}  // namespace
}  // namespace weft
