#include <array>

#include <gtest/gtest.h>

#include "store/model/error.hpp"
#include "store/model/names.hpp"
#include "store/model/parameters.hpp"
#include "store/model/time_grammar.hpp"

namespace weft {
namespace {

TEST(TimeGrammar, ReadsEachForm) {
  const TimeContext context{1'700'000'000 * kSecond, std::nullopt, parse_zone("Asia/Kolkata")};
  const std::vector<std::pair<std::string_view, Time>> cases{
      {"0", 0},
      {"100000000", 100'000'000'000'000'000},
      {"1626383158.898", 1'626'383'158'898'000'000},
      {"1626383158.1234567899", 1'626'383'158'123'456'789},
      {"1626383158898", 1'626'383'158'898'000'000},
      {"1626383158898001", 1'626'383'158'898'001'000},
      {"1.626383158898e+12", 1'626'383'158'898'000'000},
      {"-9223372036854775808", kMinTime},
      {"2021-07-15T21:05:58.898Z", 1'626'383'158'898'000'000},
      {"2021-07-15t23:05:58,898+0200", 1'626'383'158'898'000'000},
      {"2021-07-15T23:05:58 02:00", 1'626'383'158 * kSecond},
      {"2021-07-15 16:05:58 -05", 1'626'383'158 * kSecond},
      {"2021-07-15 21:05:58 UTC", 1'626'383'158 * kSecond},
      {"20210715T210558Z", 1'626'383'158 * kSecond},
      {"2021-07-16 02:35", 1'626'383'100 * kSecond},
      {"2021-07-15", 1'626'287'400 * kSecond},
      {"2021-07-14T24:00", 1'626'287'400 * kSecond},
      {"1969-12-31T23:59:59.5Z", -500 * kMillisecond},
      {"now", 1'700'000'000 * kSecond},
      {"now-59m", 1'699'996'460 * kSecond},
      {"now 1h30m", 1'700'005'400 * kSecond},
      {"-1.5h", 1'699'994'600 * kSecond}};
  for (const auto& [text, time] : cases) EXPECT_EQ(parse_time(text, context), time) << text;
  EXPECT_EQ(parse_time("-90.5", {0, kSecond}), -90'500 * kMillisecond);
  EXPECT_EQ(parse_time("2018-11-04", {0, {}, parse_zone("America/Sao_Paulo")}), 1'541'300'400 * kSecond)
      << "a day with no midnight";
}

TEST(TimeGrammar, RefusesWhatIsNoTime) {
  for (const char* text : {"", "-", "99999999", "1e400", "9223372036854775808", "2021-02-29", "2021-13-01",
                           "2021-07-15T25:00", "2021-07-15T21:5", "2021-07-15T21:05Zx", "1500-01-01", "2021-07", "now-",
                           "now-1", "1h", "now-999999w", "yesterday"}) {
    EXPECT_THROW(parse_time(text, {}), Error) << text;
  }
  for (const char* zone : {"", "Mars/Olympus", "/etc/passwd", "Europe/../UTC", "Europe", "localtime"})
    EXPECT_THROW(parse_zone(zone), Error) << zone;
}

TEST(TimeGrammar, ReadsAndWritesDurations) {
  EXPECT_EQ(parse_duration("1w1d1h1m1s1ms1us1ns"), 694'861'001'001'001);
  EXPECT_EQ(format_duration(parse_duration("1.5h")), "90m");
  EXPECT_EQ(format_duration(parse_duration("2w")), "14d");
  for (const char* text : {"", "5", "-1h", "1mo", "h", "999999d"}) EXPECT_THROW(parse_duration(text), Error) << text;
  for (const char* text : {"292y", "6000000000000000000000y", "11000000000000000000000y"})
    EXPECT_THROW(parse_retention(text), Error) << text;
}

TEST(Names, AnIdHasItsTagsOnlyInTheirOneSpelling) {
  EXPECT_EQ(attributes_in(R"(a=n\ 1,b\==\\)"), (std::vector<Attribute>{{"a", "n 1"}, {"b=", "\\"}}));
  EXPECT_TRUE(attributes_in("").empty());
  for (const char* id : {"789", "b=1,a=2", "a=1,a=2", "a=", "=1", "a=1,", "a=b c", "a=b=c", "a=\\x", "sensor=1"}) {
    EXPECT_EQ(attributes_in(id), (std::vector<Attribute>{{"sensor", id}}));
  }
}

TEST(Names, AColumnHasOneSpelling) {
  const std::vector<std::pair<std::string_view, std::string_view>> cases{
      {":x", "x"}, {"f:x", "f:x"}, {"time", ":time"}, {":sensor", ":sensor"}, {":a:b", ":a:b"}, {":", ":"}};
  for (const auto& [name, canonical] : cases) EXPECT_EQ(canonical_column(name), canonical);
  EXPECT_EQ(family_of("a:b:c"), "a");
  EXPECT_EQ(qualifier_of("a:b:c"), "b:c");
  EXPECT_EQ(qualifier_of("x"), "x");
}

TEST(Names, BadTextIsRefusedAndQuotedSafely) {
  EXPECT_EQ(name_problem("°C", 3), std::nullopt);
  for (const char* name : {"long", "a\n", "\x7f", "\xC2\x9B", "\xC3"}) EXPECT_TRUE(name_problem(name, 3)) << name;
  EXPECT_EQ(in_quotes("é\x1b\xff\xC2\x9B"), R"("é\x1b\xff\xc2\x9b")");
  EXPECT_EQ(in_quotes(std::string(500, 'x')), '"' + std::string(80, 'x') + "...\"");
}

TEST(Parameters, DecodeEncodeAndSuggest) {
  const auto parameters = Parameters::from_form("a=x+y%2B%C3%A9&&b&a=100%&c=1=2");
  EXPECT_EQ(parameters.all("a"), (std::vector<std::string>{"x y+é", "100%"}));
  EXPECT_EQ(parameters.to_form(), "a=x%20y%2B%C3%A9&b=&a=100%25&c=1%3D2");
  EXPECT_THROW((void)parameters.one("a"), Error);
  EXPECT_THROW((void)parameters.flag("c"), Error);
  constexpr std::array<std::string_view, 3> kKnown{"column", "sensor", "tag."};
  EXPECT_NO_THROW(Parameters::from_form("tag.room=a").allow_only(kKnown));
  EXPECT_THROW(Parameters::from_form("tags=a").allow_only(kKnown), Error);
  EXPECT_EQ(suggestion("colunm", kKnown), "; did you mean \"column\"?");
  EXPECT_EQ(suggestion("weather", kKnown), "");
}

}  // namespace
}  // namespace weft
