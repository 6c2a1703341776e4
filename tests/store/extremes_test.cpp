#include <fmt/format.h>
#include <gmock/gmock.h>

#include "tests/store/scratch_store.hpp"

// Whatever the store has taken can be read, deleted and compacted, in the least memory.

namespace weft {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;
using Written = std::vector<std::pair<CellKey, CellValue>>;

uint64_t erase(ScratchStore& store, const SensorSelector& sensors, std::vector<Filter> filters = {}) {
  return store->erase(
      {}, [&](const TableView& view) { return Deletion{{view.sensors(sensors), view.columns(), {}}, {}, filters}; },
      false);
}

TEST(Extremes, ACellThatIsWrittenOverAndOver) {
  ScratchStore store(64 * kMiB);
  for (int batch = 0; batch < 100; ++batch) {
    Written cells;
    for (int i = 0; i < 200; ++i)
      cells.emplace_back(CellKey{"stuck", 1, "v"}, Value::of_string(fmt::format("{:01000}", batch * 200 + i)));
    ASSERT_FALSE(store.write(cells).failure);
  }
  const Cells last{{{"stuck", 1, "v"}, Value::of_string(fmt::format("{:01000}", 19999))}};
  EXPECT_EQ(store.read_all(), last);
  store->compact();
  EXPECT_EQ(store.read_all(), last);
  EXPECT_EQ(erase(store, {}), 1);
}

class HugeRow : public testing::Test {
 protected:
  static constexpr int kColumns = 400;
  static std::string text_of(int column) { return fmt::format("{:x>60000}", column); }

  /// 24 MB in one row, between two small ones.
  HugeRow() {
    store.write({{{"a", 1, "c0"}, 1.0}, {{"a", 3, "c0"}, 3.0}});
    for (int column = 0; column < kColumns; ++column)
      store.write({{{"a", 2, fmt::format("c{}", column)}, Value::of_string(text_of(column))}});
  }

  void expect_whole() {
    for (const bool descending : {false, true}) {
      const auto view = store->read({});
      const Selection all = everything_in(*view);
      std::vector<uint32_t> columns;
      const auto scan = view->scan({.selection = all, .descending = descending, .may_split_rows = true});
      while (const auto step = scan->next()) {
        const size_t before = columns.size();
        for (const Column& column : step->chunk.columns) {
          for (size_t cell = 0; cell < column.size(); ++cell) {
            if (step->chunk.times[column.rows[cell]] != 2) continue;
            ASSERT_EQ(column.value(cell).text, text_of(column.position));
            columns.push_back(column.position);
          }
        }
        if (descending) std::reverse(columns.begin() + before, columns.end());
      }
      if (descending) std::ranges::reverse(columns);
      EXPECT_EQ(columns.size(), kColumns);
      EXPECT_TRUE(std::ranges::is_sorted(columns));
    }
  }

  ScratchStore store{64 * kMiB};
};

TEST_F(HugeRow, IsReadInPartsCompactedAndDeleted) {
  expect_whole();
  store->compact();
  expect_whole();
  EXPECT_THAT([&] { store.read_all(); }, ThrowsMessage<Error>(HasSubstr("ask for fewer columns")));

  const auto view = store->read({});
  const Selection few{view->sensors({}), {*view->find_column("c7")}, {}};
  EXPECT_EQ(view->edge({few}).columns.at(0).value(0).text, text_of(7));
  EXPECT_EQ(erase(store, {}), kColumns + 2);
  store->compact();
  EXPECT_EQ(store.metric("weft_store_cells"), 0);
}

TEST(Extremes, AHighVersionLimitCanBeReadAndUndone) {
  static constexpr int kVersions = 60480;
  ScratchStore store(64 * kMiB);
  store.configure([](TableSettings& settings) { settings.families[""].max_versions = kVersions; });
  for (Time first = 0; first < 70000; first += 10000) {
    Written cells;
    for (Time time = first; time < first + 10000; ++time) {
      for (const char* column : {"a", "b", "c"}) cells.push_back({{"s", time, column}, 1.0});
    }
    ASSERT_FALSE(store.write(cells).failure);
  }
  const auto oldest = [&] {
    const auto view = store->read({});
    return view->edge({everything_in(*view), EdgeRequest::End::Oldest}).times;
  };
  EXPECT_THAT(oldest(), testing::ElementsAre(70000 - kVersions));
  store.configure([](TableSettings& settings) { settings.families.clear(); });
  EXPECT_THAT(oldest(), testing::ElementsAre(70000 - kVersions));
  store->compact();
  EXPECT_EQ(store.metric("weft_store_cells"), 3 * kVersions);
}

TEST(Extremes, ADeleteOfEveryOtherReadingNeedsNoMoreMemoryThanAnyOther) {
  ScratchStore store(8 * kMiB);
  for (Time first = 0; first < 200'000; first += 10'000) {
    Written cells;
    for (Time time = first; time < first + 10'000; ++time) cells.push_back({{"s", time, "v"}, 1.0 * (time % 2)});
    ASSERT_FALSE(store.write(cells).failure);
  }
  EXPECT_EQ(erase(store, {}, {{0, Comparison::Equal, Value::of_int(1), "1"}}), 100'000);
  EXPECT_LE(store.metric("weft_store_tombstones"), 2);
  const Cells left = store.read_all();
  EXPECT_EQ(left.size(), 100'000);
  EXPECT_TRUE(std::ranges::all_of(left, [](const auto& cell) { return cell.first.time % 2 == 0; }));
}

TEST(Extremes, SettingsThatWouldHideCellsAreCountedOrRefused) {
  ScratchStore store;
  store.write({{{"a", kToday - kDay, "v"}, 1.0}, {{"a", kToday - 1, "v"}, 2.0}, {{"a", kToday, "v"}, 3.0}});
  const auto by_age = [](TableSettings& settings) { settings.retention = kHour; };
  const auto by_number = [](TableSettings& settings) { settings.families[""].max_versions = 1; };
  EXPECT_EQ(store->configure({}, by_age, IfDestructive::OnlyCount), 1);
  EXPECT_EQ(store->configure({}, by_number, IfDestructive::OnlyCount), 2);
  EXPECT_THAT([&] { store->configure({}, by_number, IfDestructive::Refuse); },
              ThrowsMessage<Error>(HasSubstr("2 stored cells")));
  EXPECT_EQ(store.read_all().size(), 3);
  store.configure(by_age);
  EXPECT_EQ(store->configure({}, by_number, IfDestructive::OnlyCount), 1);
}

}  // namespace
}  // namespace weft
