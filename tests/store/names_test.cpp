#include <fmt/format.h>
#include <gmock/gmock.h>

#include "tests/store/scratch_store.hpp"

namespace weft {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using Written = std::vector<std::pair<CellKey, CellValue>>;

std::vector<std::string> sensors_of(const TableView& view, const SensorSelector& selector = {}) {
  std::vector<std::string> names;
  for (const SensorId sensor : view.sensors(selector)) names.emplace_back(view.sensor_name(sensor));
  return names;
}

std::vector<std::string> columns_of(const TableView& view) {
  std::vector<std::string> names;
  for (const ColumnId column : view.columns()) names.emplace_back(view.column_name(column));
  return names;
}

void erase(ScratchStore& store, const SensorSelector& sensors, TimeRange times = {}) {
  store->erase(
      {}, [&](const TableView& view) { return Deletion{{view.sensors(sensors), view.columns(), times}}; }, false);
}

TEST(Names, VanishTheMomentTheirLastReadingExpires) {
  ScratchStore store;
  store.configure([](TableSettings& settings) { settings.retention = kHour; });
  store.write(
      {{{"room=a", kToday, "old"}, 1.0}, {{"floor=1", kToday, "old"}, 1.0}, {{"floor=1", kToday + 1, "new"}, 2.0}});
  store.clock->passed = kHour;
  EXPECT_THAT(columns_of(*store->read({})), ElementsAre("old", "new"));
  store.clock->passed = kHour + 1;
  const auto view = store->read({});
  EXPECT_THAT(view->attribute_names(), ElementsAre("floor"));
  EXPECT_THAT(sensors_of(*view), ElementsAre("floor=1"));
  EXPECT_THAT(sensors_of(*view, {.attributes = {{"room", "a"}}}), IsEmpty());
  EXPECT_THAT(columns_of(*view), ElementsAre("new"));
  EXPECT_EQ(store->tables("default").at(0).sensors, 1);
}

TEST(Names, VanishWithARangeDeleteButStayInAnEarlierView) {
  ScratchStore store;
  store.write({{{"a", 1, "typo"}, 1.0}, {{"a", 2, "v"}, 2.0}, {{"b", 1, "v"}, 3.0}});
  store->set_attributes({}, "b", {{"room", "lab"}});
  const auto before = store->read({});
  erase(store, {}, {1, 1});
  EXPECT_EQ(store->read({})->find_column("typo"), std::nullopt);
  store->compact();
  store.write({{{"c", 1, "w"}, 4.0}});
  EXPECT_THAT(sensors_of(*store->read({})), ElementsAre("a", "c"));
  EXPECT_THAT(store->read({})->attribute_names(), ElementsAre("sensor"));
  EXPECT_EQ(store.read_all(), (Cells{{{"a", 2, "v"}, 2.0}, {{"c", 1, "w"}, 4.0}}));

  EXPECT_THAT(sensors_of(*before), ElementsAre("a", "b"));
  EXPECT_THAT(sensors_of(*before, {.attributes = {{"room", "lab"}}}), ElementsAre("b"));
  EXPECT_THAT(columns_of(*before), ElementsAre("typo", "v"));
}

TEST(Names, MakeRoomForOthersAgainAndAgain) {
  ScratchStore store(4 * kMiB);
  store.options.limits.table_columns = 100;
  store.restart();
  store.configure([](TableSettings& settings) { settings.retention = kHour; });
  for (int round = 0; round < 4; ++round) {
    Written cells;
    for (int i = 0; i < 20000; ++i)
      cells.push_back(
          {{fmt::format("{}-{}", round, i), store.clock->system(), fmt::format("{}-{}", round, i % 60)}, 1.0});
    const size_t refused = store.write(cells).refused.size();
    EXPECT_THAT(refused, testing::AllOf(testing::Gt(0), testing::Lt(13000)));
    EXPECT_EQ(store.read_all().size(), cells.size() - refused);
    EXPECT_THAT(store->problems(), ElementsAre(HasSubstr("the catalog is")));
    store.clock->passed += 2 * kHour;
    ASSERT_TRUE(store.eventually([&] { return store.budget.catalog.used_bytes() < 16 * kKiB; }));
    EXPECT_THAT(store->problems(), IsEmpty());
    if (round == 1) store.restart();
  }
}

TEST(Names, OfColumnsAndFamiliesStayInsideTheBudget) {
  ScratchStore store(4 * kMiB);
  Written cells;
  for (int i = 0; i < 5000; ++i) cells.push_back({{"a", i, fmt::format("{:0900}", i)}, 1.0});
  EXPECT_THAT(*store.write(cells).refused.at(0).reason, HasSubstr("no room"));
  EXPECT_LT(store.budget.catalog.used_bytes(), store.budget.catalog.capacity_bytes() + 128 * kKiB);
  const auto add_families = [](TableSettings& settings) {
    for (int i = 0; i < 5000; ++i) settings.families[std::to_string(i)];
  };
  EXPECT_THAT([&] { store.configure(add_families); }, testing::ThrowsMessage<Error>(HasSubstr("families")));
  store.configure([](TableSettings& settings) { settings.families[""].retention = kDay; });
}

TEST(Names, AreFoundByAttributeWithNoRoomForAnIndex) {
  ScratchStore store(4 * kMiB);
  Written cells;
  for (int i = 0; i < 20000; ++i) cells.push_back({{fmt::format("a={},b={}", i, i % 1000), kToday, "v"}, 1.0});
  ASSERT_THAT(store.write(cells).refused, testing::Not(IsEmpty()));
  const size_t used = store.budget.catalog.used_bytes();
  EXPECT_THAT(sensors_of(*store->read({}), {.attributes = {{"a", "7"}, {"a", "8"}, {"b", "7"}}}),
              ElementsAre("a=7,b=7"));
  EXPECT_THAT(store->read({})->attribute_names(), ElementsAre("a", "b"));
  EXPECT_LE(store.budget.catalog.used_bytes(), used);
}

TEST(Names, AWriteThatRacesTheRetirementOfItsColumnStays) {
  ScratchStore store;
  store.write({{{"a", 0, "steady"}, 1.0}});
  for (Time time = 1; time <= 30; ++time) {
    store.write({{{"a", -time, "v"}, 1.0}});
    std::jthread deleting([&] { erase(store, {}, {kMinTime, -1}); });
    std::this_thread::sleep_for(std::chrono::microseconds(time * 150));
    store.write({{{"a", time, "v"}, 2.0}});
    deleting.join();
    ASSERT_EQ(store.read_all(), (Cells{{{"a", 0, "steady"}, 1.0}, {{"a", time, "v"}, 2.0}}));
    erase(store, {}, {1, kMaxTime});
  }
}

TEST(Names, AnExpiredValueNeverReturnsAsTheNewest) {
  ScratchStore store;
  store.configure([](TableSettings& settings) { settings.retention = kHour; });
  store.write({{{"a", kToday, "old"}, 1.0}, {{"a", kToday + kDay, "new"}, 2.0}});
  store->flush();
  const auto newest_times = [&] {
    const auto view = store->read({});
    return view->edge({{view->sensors({}), {ColumnId{0}, ColumnId{1}}, {}}}).times;
  };
  EXPECT_THAT(newest_times(), ElementsAre(kToday, kToday + kDay));
  store.clock->passed = 2 * kHour;
  store.configure([](TableSettings& settings) { settings.retention.reset(); });
  EXPECT_THAT(newest_times(), ElementsAre(kToday + kDay));
}

}  // namespace
}  // namespace weft
