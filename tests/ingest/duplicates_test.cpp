#include <algorithm>
#include <map>
#include <random>
#include <tuple>

#include <fmt/core.h>
#include <gtest/gtest.h>

#include "tests/ingest/parsed.hpp"

namespace weft {
namespace {

Parsed csv(std::string body, const std::string& form = "") {
  return parse(std::move(body), "format=csv&sensor=s&precision=ns&" + form);
}

TEST(Duplicates, AFileThatGivesACellTwoValuesIsRefusedWhole) {
  const Parsed parsed = csv("time,a,b\n5,1,1\n6,2,2\n7,3,3\n5,1,9\n");
  EXPECT_EQ(parsed.rows, Rows{});
  EXPECT_TRUE(
      parsed.says(R"(lines 2 and 5 give "b" of sensor "s" different values at 1970-01-01T00:00:00.000000005Z)"));
  for (const char* remedy : {"sensor_key", "column_key", "tz=", "duplicates=last", "duplicates=keep"}) {
    EXPECT_TRUE(parsed.says(remedy)) << remedy;
  }
}

TEST(Duplicates, CellsAreComparedHoweverTheyAreSpelled) {
  EXPECT_TRUE(csv("time,v\n1700000000000000000,1\n2023-11-14 23:13:20+01:00,2\n").says("lines 2 and 3"));
  EXPECT_TRUE(csv("time,sensor,v\n5,,1\n5,s,2\n").says("lines 2 and 3"));
  EXPECT_TRUE(csv("time,column,value\n5,x,1\n5,y,1\n5,:x,2\n").says("lines 2 and 4"));
  EXPECT_TRUE(csv("time,a,b\n5,1,2\n5,1,3\n", "shape=wide").says(R"("value" of sensor "b")"));
  EXPECT_TRUE(csv("time,v\n01/02/2024,1\n01/13/2024,2\n1/13/2024,3\n").says("lines 3 and 4"));
  EXPECT_TRUE(csv("time,v\nnow,1\nnow,2\n").says("lines 2 and 3"));
  EXPECT_EQ(csv("time,v\n5,1\n5,1.0\n5,+1\n").report.overwritten_cells, 2U);
  EXPECT_EQ(csv("time,a,b\n5,1,\n5,NA,2\n5,-99,2\n5,7,7,7\n", "missing=-99").lines, (std::vector<uint64_t>{2, 3, 4}));
}

TEST(Duplicates, OtherFormatsAreCheckedOnlyWhenAsked) {
  for (const char* body : {"{\"time\":1700000000,\"v\":1}\n{\"time\":1700000000,\"v\":\"1\"}",
                           "m v=1 1700000000\nm v=1i 1700000000\nn v=3 1700000000",
                           R"([{"bn":"a","bt":1700000000,"u":"V","v":1},{"u":"V","v":2}])"}) {
    EXPECT_GE(parse(body, "sensor=s").rows.size(), 2U) << body;
    EXPECT_TRUE(parse(body, "sensor=s&duplicates=refuse").says("lines 1 and 2")) << body;
  }
  EXPECT_EQ(parse("m v=1 1700000000\nn v=2 1700000000\nm v=3\nm v=4", "duplicates=refuse").rows.size(), 4U);
  EXPECT_EQ(csv("time,v\n5,1\n5,2\n", "duplicates=last").report.overwritten_cells, 1U);
}

TEST(Duplicates, KeepMovesARowToTheNextFreeNanosecond) {
  const auto times = [](const char* rows) { return csv(fmt::format("time,v\n{}", rows), "duplicates=keep").times; };
  EXPECT_EQ(times("5,1\n5,2\n5,3\n5,2\n5,1\n"), (std::vector<Time>{5, 6, 7, 6, 5}));
  EXPECT_EQ(times("6,9\n5,1\n5,2\n"), (std::vector<Time>{6, 5, 7}));
  EXPECT_EQ(times("5,1\n5,2\n6,9\n"), (std::vector<Time>{5, 6, 7}));
  EXPECT_EQ(times("16777216,9\n16777215,1\n16777215,2\n"), (std::vector<Time>{16777216, 16777215, 16777217}));

  std::string one_time = "time,v\n";
  for (int i = 0; i < 100'000; ++i) one_time += fmt::format("5,{}\n", i);
  EXPECT_EQ(csv(one_time, "duplicates=keep").times.back(), 100'004);
}

TEST(Duplicates, RowsInOrderTakeNoMemoryOfTheirOwn) {
  for (const int step : {1, -1}) {
    std::string body = "time,sensor,v\n";
    for (int i = 0; i < 30'000; ++i) body += fmt::format("{},{},{}\n", 1700000000 + step * (i / 3), i % 3, i);
    std::array<std::byte, 8 * kKiB> room{};
    std::pmr::monotonic_buffer_resource memory(room.data(), room.size(), std::pmr::null_memory_resource());
    const WriteOptions options = options_of("format=csv");
    Report report;
    Batch batch;
    Reader(options, PaddedText(body), report, true, memory).read(batch, SIZE_MAX);
    EXPECT_EQ(batch.rows().size(), 30'000U);
  }
}

struct Row {
  int second;
  int sensor;
  std::array<int, 2> values;  ///< 0 for none.
};

/// Distinct rows, some in two halves or twice, perhaps shuffled; and a few that disagree with one of them.
std::vector<Row> random_rows(std::mt19937& random) {
  const auto below = [&](size_t bound) { return static_cast<int>(random() % bound); };
  const int count = below(2) == 0 ? 20 : 1500;
  const int style = below(4);
  std::vector<Row> rows;
  for (int i = 0; i < count; ++i) {
    const Row row{i / 2, i % 2, {1 + below(9), 1 + below(9)}};
    if (style == 0) rows.push_back({row.second, row.sensor, {row.values[0], 0}});
    rows.push_back(style == 0 ? Row{row.second, row.sensor, {0, row.values[1]}} : row);
    if (style == 1 || below(300) == 0) rows.push_back(row);
  }
  if (below(2) == 0) std::ranges::shuffle(rows, random);
  for (int left = below(3); left > 0; --left) {
    Row row = rows[below(rows.size())];
    row.values[below(2)] = 10 + left;
    rows.insert(rows.begin() + below(rows.size() + 1), row);
  }
  return rows;
}

std::string text_of(const std::vector<Row>& rows, bool as_csv) {
  std::string text = as_csv ? "time,sensor,a,b\n" : "\n";
  for (const auto& [second, sensor, values] : rows) {
    const auto cell = [](int value) { return value == 0 ? "null" : std::to_string(value); };
    text += fmt::format(fmt::runtime(as_csv ? "{},{},{},{}\n" : "{{\"time\":{},\"sensor\":{},\"a\":{},\"b\":{}}}\n"),
                        1700000000 + second, sensor, cell(values[0]), cell(values[1]));
  }
  return text;
}

TEST(Duplicates, AgreeWithAMapOfEveryCell) {
  for (unsigned seed = 0; seed < 120; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    const std::vector<Row> rows = random_rows(random);
    const auto read = [&](const std::string& policy) {
      const auto options =
          options_of((seed % 3 == 0 ? "duplicates=" : "format=csv&duplicates=") + policy, {.record_bytes = 200});
      const std::string body = text_of(rows, seed % 3 != 0);
      return seed % 2 == 0 ? parse(body, options) : parse_in_pieces(body, options, 300, 5000);
    };
    const auto agree = [&](const std::vector<Time>& times) {
      std::map<std::tuple<Time, int, int>, int> cells;
      for (size_t i = 0; i < rows.size(); ++i) {
        for (const int column : {0, 1}) {
          const int value = rows[i].values[column];
          if (value != 0 && cells.try_emplace({times.at(i), rows[i].sensor, column}, value).first->second != value)
            return false;
        }
      }
      return true;
    };
    std::vector<Time> written(rows.size());
    std::ranges::transform(rows, written.begin(), [](const Row& row) { return (1700000000 + row.second) * kSecond; });

    const Parsed refusing = read("refuse");
    EXPECT_EQ(refusing.times, agree(written) ? written : std::vector<Time>{});
    EXPECT_EQ(refusing.says("different values"), !agree(written));
    const std::vector<Time> kept = read("keep").times;
    EXPECT_TRUE(agree(kept));
    EXPECT_EQ(kept == written, agree(written));
    EXPECT_TRUE(
        std::ranges::equal(kept, written, [](Time moved, Time time) { return moved >= time && moved < time + 9; }));
  }
}

}  // namespace
}  // namespace weft
