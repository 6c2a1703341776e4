#include <random>

#include <gtest/gtest.h>

#include "tests/store/scratch_store.hpp"

namespace weft {
namespace {

using Writes = std::vector<std::pair<CellKey, CellValue>>;

Cells scanned(const TableView& view, const Selection& selection, KeyOrder order) {
  Cells cells;
  for (const auto scan = view.scan({.selection = selection, .order = order}); const auto step = scan->next();)
    add_cells(view, selection, step->chunk, cells);
  return cells;
}

Cells newest_of(const Cells& cells) {
  std::map<std::pair<std::string, std::string>, Cells::const_iterator> lasts;
  for (auto cell = cells.begin(); cell != cells.end(); ++cell) lasts[{cell->first.sensor, cell->first.column}] = cell;
  Cells newest;
  for (const auto& last : lasts) newest.insert(*last.second);
  return newest;
}

/// Sensors that mostly report in time order, which gives long runs, with each of the things that may break one.
class SteadySensors : public testing::TestWithParam<int> {
 protected:
  size_t below(size_t end) { return random_() % end; }
  bool one_in(size_t odds) { return below(odds) == 0; }

  void add_row(size_t sensor, Time time, Writes& writes) {
    const auto add = [&](const char* column, const CellValue& value) {
      writes.push_back({{"s" + std::to_string(sensor), time, column}, value});
    };
    const auto number = static_cast<double>(below(1000));
    if (sensor % 5 == 0) return add("a", number);
    if (sensor % 5 == 1) return add(one_in(2) ? "a" : "b", number);
    if (sensor % 5 == 2) return add("a", one_in(50) ? Value::of_bool(true) : Value::of_int(std::ssize(writes)));
    if (sensor % 5 == 3) return add("text", Value::of_string(std::string(one_in(30) ? below(300) : 2, 'x')));
    for (const char* column : {"a", "b", "c", "d", "e"}) {
      if (!one_in(20)) add(column, number);
    }
  }

  Writes next_batch() {
    Writes writes;
    const Time start =
        one_in(5) ? now_ - static_cast<Time>(below(2000)) * kMinute / 2 : now_;  // Late, or written over.
    Time time = start;
    for (size_t rounds = 1 + below(4000 / sensors_); rounds > 0; --rounds, time += one_in(100) ? 0 : kMinute) {
      for (size_t sensor = 0; sensor < sensors_; ++sensor) add_row(sensor, one_in(500) ? start : time, writes);
    }
    now_ = std::max(now_, time);
    return writes;
  }

  void check(const TableView& view, const Cells& expected) {
    Selection selection = everything_in(view);
    Cells newest;
    add_cells(view, selection, view.edge({selection, EdgeRequest::End::Newest, 1, {}}), newest);
    ASSERT_EQ(newest, newest_of(expected));
    for (const KeyOrder order : {KeyOrder::BySensor, KeyOrder::ByTime}) {
      ASSERT_TRUE(scanned(view, selection, order) == expected) << name_of(order);
    }
    selection.times.first = kStart + static_cast<Time>(below((now_ - kStart) / kMinute)) * kMinute;
    selection.times.last = selection.times.first + static_cast<Time>(below(600)) * kMinute;
    Cells some = expected;
    std::erase_if(some, [&](const auto& cell) { return !selection.times.contains(cell.first.time); });
    ASSERT_TRUE(scanned(view, selection, KeyOrder::ByTime) == some);
  }

  static constexpr Time kStart = kToday - 100 * kDay;

  std::mt19937_64 random_{static_cast<uint64_t>(GetParam())};
  size_t sensors_ = GetParam() % 2 == 0 ? 5 : 300;
  Time now_ = kStart;
};

TEST_P(SteadySensors, ComeBackAsWrittenInEachViewAndAfterAFlush) {
  ScratchStore store(GetParam() < 2 ? 256 * kMiB : 16 * kMiB);
  Cells model;
  const auto write = [&](const Writes& writes) {
    ASSERT_FALSE(store.write(writes).failure);
    for (const auto& [key, cell] : writes) model[key] = cell;
  };
  for (int round = 0; round < 3; ++round) {
    Writes held_back = next_batch();
    write(next_batch());
    write(held_back);
    const auto view = store->read({});
    const Cells seen(model.begin(), model.end());
    for (int batch = 0; batch < 3; ++batch) write(next_batch());
    check(*view, seen);
  }
  check(*store->read({}), model);
  store->flush();
  for (const KeyOrder via : {KeyOrder::BySensor, KeyOrder::ByTime}) EXPECT_TRUE(store.read_all(via) == model);
}

INSTANTIATE_TEST_SUITE_P(Seeds, SteadySensors, testing::Range(0, 4));

TEST(Unflushed, AReadingOfOneValueTakesLittleMoreThanItsTimeAndValue) {
  ScratchStore store;
  for (Time batch = 0; batch < 10; ++batch) {
    Writes writes;
    for (Time row = batch * 10'000; row < (batch + 1) * 10'000; ++row)
      writes.push_back({{"s" + std::to_string(row % 10), kToday - kDay + row * kMillisecond, "value"}, 21.5});
    ASSERT_FALSE(store.write(writes).failure);
  }
  EXPECT_LT(store.budget.memtables.used_bytes(), 28U * 100'000);
}

TEST(Unflushed, WeeksOfReadingsAreFlushedAsAFewSegmentsApartFromAStrayDate) {
  ScratchStore store;
  Writes writes{{{"a", kToday - 900 * kDay, "v"}, 0.0}};
  for (Time row = 0; row < 400'000; ++row) writes.push_back({{"a", kToday - 20 * kDay + row * 4 * kSecond, "v"}, 1.0});
  ASSERT_FALSE(store.write(writes).failure);
  store->flush();
  EXPECT_LE(store.metric("weft_store_segments"), 5);

  const auto view = store->read({});
  Selection between = everything_in(*view);
  between.times = {kToday - 800 * kDay, kToday - 30 * kDay};
  const auto scan = view->scan({.selection = between});
  EXPECT_FALSE(scan->next());
  EXPECT_EQ(scan->cost().blocks_read, 0);
}

}  // namespace
}  // namespace weft
