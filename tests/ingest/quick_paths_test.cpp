#include <random>

#include <fmt/format.h>
#include <gtest/gtest.h>

#include "ingest/text/counted_time.hpp"
#include "tests/ingest/parsed.hpp"

// What parsers guess, or read by a shorter way, must never change a result.

namespace weft {
namespace {

std::string any_digits(std::mt19937_64& random, size_t most) {
  return std::to_string(random() | 1ULL << 63U).substr(1, 1 + random() % most);
}

TEST(QuickPaths, ACountedTimeIsWhatTheGrammarGives) {
  constexpr std::array<std::optional<Duration>, 5> kPrecisions{std::nullopt, 1, kMillisecond, kSecond, kHour};
  std::mt19937_64 random(1);
  size_t with_fractions = 0;
  for (int i = 0; i < 50'000; ++i) {
    std::string text = (i % 100 == 0 ? "9223372036" : any_digits(random, 18)) + "." + any_digits(random, 10);
    const std::optional<Duration> precision = kPrecisions[random() % kPrecisions.size()];
    const std::optional<TimeReading> quick = counted_time_in(PaddedText(text).view(), precision);
    if (!quick) continue;
    ++with_fractions;
    const TimeReading full = read_time(text, {0, precision, {}});
    ASSERT_EQ(quick->problem, full.problem) << text;
    ASSERT_EQ(quick->time, full.time) << text;
  }
  EXPECT_GT(with_fractions, 5000);
}

TEST(QuickPaths, JsonReadsDecimalsAsTheCLibraryDoes) {
  std::mt19937_64 random(2);
  for (int i = 0; i < 10'000; ++i) {
    const std::string text = "1" + any_digits(random, 13) + "." + any_digits(random, 9);
    ASSERT_EQ(parse(R"({"sensor":"a","time":1700000000,"v":)" + text + "}").rows,
              Rows{fmt::format("a@1700000000 v={}", std::strtod(text.c_str(), nullptr))})
        << text;
  }
}

TEST(QuickPaths, ALineMayStartAsTheExpectedOneDoes) {
  const Parsed parsed = parse(
      "m,s=a v=1 1700000000\nm,s=b v=2 1700000000\nm,s=a v=3 1700000001\nm,s=b v=4 17000000020000\n"
      "m,s=a v=5 1700000003\nm,s=bb v=6 1700000003\nm,s=a v=7 1700000004\nm,s=bb v=8 1700000004\n"
      "m,s=a v=9 1700000005\nm,s=bb\\ c v=10 1700000005\nm,s=a v=11 1700000x\nm,s=bb\\ c",
      "precision=s");
  EXPECT_EQ(parsed.rows, (Rows{"m:s=a@1700000000 v=1", "m:s=b@1700000000 v=2", "m:s=a@1700000001 v=3",
                               "m:s=a@1700000003 v=5", "m:s=bb@1700000003 v=6", "m:s=a@1700000004 v=7",
                               "m:s=bb@1700000004 v=8", "m:s=a@1700000005 v=9", "m:s=bb\\ c@1700000005 v=10"}));
  EXPECT_EQ(parsed.refused_lines(), (std::vector<uint64_t>{4, 11, 12}));
}

TEST(QuickPaths, NamesThatFollowEachOtherInOneTableAreNotTakenForAnothers) {
  const std::string body = R"({"sensor":"a","time":1700000000,"column":"x","value":1})"
                           R"({"sensor":"b","time":1700000000,"column":"y","value":2})";
  for (const std::string table : {"one", "one", "two", "one"}) {
    EXPECT_EQ(parse(body, "table=" + table).rows, (Rows{table + ":a@1700000000 x=1", table + ":b@1700000000 y=2"}));
  }
}

}  // namespace
}  // namespace weft
