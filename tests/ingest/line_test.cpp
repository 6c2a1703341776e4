#include <algorithm>
#include <random>

#include <fmt/core.h>
#include <gtest/gtest.h>

#include "store/model/line_escapes.hpp"
#include "tests/ingest/parsed.hpp"

namespace weft {
namespace {

using Lines = std::vector<uint64_t>;

TEST(Line, KeepsEachType) {
  EXPECT_EQ(parse(R"(m a=1,b=-1.5,c=1e-3,d=-12i,e=12u,f=t,g=FALSE,h="x y",i=-0,j=.5,k=5. 1700000000)").rows,
            Rows{"m:@1700000000 a=1 b=-1.5 c=0.001 d=-12i e=12u f=true g=false h='x y' i=-0 j=0.5 k=5"});
  EXPECT_EQ(parse("m a=9223372036854775807i,b=-9223372036854775808i,c=18446744073709551615u,d=5e-324 1700000000").rows,
            Rows{"m:@1700000000 a=9223372036854775807i b=-9223372036854775808i c=18446744073709551615u d=5e-324"});
  EXPECT_EQ(parse("m a=1" + std::string(300, '0') + " 1700000000").rows, Rows{"m:@1700000000 a=1e+300"});
}

TEST(Line, ReadsDecimalsAsTheCLibraryDoes) {
  std::mt19937_64 random(1);
  const auto digits = [&] { return std::to_string(random() | 1ULL << 63U).substr(1, 1 + random() % 11); };
  for (int i = 0; i < 20'000; ++i) {
    const std::string text = (random() % 2 == 0 ? "-" : "") + digits() + (random() % 4 == 0 ? "" : "." + digits());
    ASSERT_EQ(parse("m v=" + text + " 1700000000").rows,
              Rows{fmt::format("m:@1700000000 v={}", std::strtod(text.c_str(), nullptr))})
        << text;
  }
}

TEST(Line, SkipsWhatIsNoReading) {
  const Parsed parsed = parse("m a=NaN,b=-Inf,c=+inf,d=1,e=-99 1700000000\nm a=nan 1700000001", "missing=-99.0");
  EXPECT_EQ(parsed.rows, Rows{"m:@1700000000 d=1"});
  EXPECT_EQ(parsed.report.skipped_cells, 5U);
  EXPECT_EQ(parsed.report.rejected, 0U);
}

TEST(Line, MakesOneIdOfAnySpellingOfTheTags) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"b=2,a=1", "a=1,b=2"},          {"sensor=789", "789"},
      {R"(sensor=a\ b\,c)", "a b,c"},  {"sensor=1,a=2", "a=2,sensor=1"},
      {R"(k=n\ 1)", R"(k=n\ 1)"},      {"k=a=b", R"(k=a\=b)"},
      {R"(k=C:\dir)", R"(k=C:\\dir)"}, {R"(k=C:\\dir)", R"(k=C:\\dir)"},
      {R"(k=end\\)", R"(k=end\\)"},    {"a1=x,a=y", "a=y,a1=x"}};
  for (const auto& [tags, id] : cases) {
    EXPECT_EQ(parse("readings," + tags + " v=1 1700000000").rows, Rows{id + "@1700000000 v=1"});
  }
  EXPECT_EQ(parse("readings v=1 1700000000\nreadings,a=b v=2 1700000000", "sensor=s").rows,
            (Rows{"s@1700000000 v=1", "a=b@1700000000 v=2"}));
}

TEST(Line, UnescapesNamesAndStrings) {
  EXPECT_EQ(parse(R"(°C\ in\,door\= a\ b\=c="q\"\\\n",sensor=1,:x=2,:time=3 1700000000)").rows,
            Rows{R"(°C in,door=:@1700000000 a b=c='q"\\n' :sensor=1 x=2 :time=3)"});
}

TEST(Line, AFieldMayBeNamedTime) {
  EXPECT_EQ(parse("m time=3,v=1 1700000000").rows, Rows{"m:@1700000000 :time=3 v=1"});
}

TEST(Line, NamesMayHoldTabs) {
  EXPECT_EQ(parse("\\\tm,a\tb=c\td e\tf=1 1700000000").rows, Rows{"\tm:a\tb=c\td@1700000000 e\tf=1"});
}

TEST(Line, TagsMayComeToSixteenKibibytes) {
  const std::string tags = "a=" + std::string(16 * kKiB - 2, 'x');
  EXPECT_EQ(parse("m," + tags + " v=1 1700000000").rows, Rows{"m:" + tags + "@1700000000 v=1"});
}

TEST(Line, TakesCommentsSpacesAndAnyLineEnd) {
  const Parsed parsed = parse("\xEF\xBB\xBF# note\r\n\r\n  m   s=\"a\nb\"   1700000000 \r\nm v=2\r\nm v=3i\r");
  EXPECT_EQ(parsed.rows, (Rows{"m:@1700000000 s='a\nb'", "m:@now v=2", "m:@now v=3i"}));
  EXPECT_EQ(parsed.lines, (Lines{3, 5, 6}));
}

TEST(Line, ABadLineCostsThatLineAndSaysWhy) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"m", "no field"},
      {"m 1700000000", "no field"},
      {"m,a=b", "no field"},
      {"m v=", "no value"},
      {"m v=1,", "KEY=VALUE"},
      {"m =1", "empty"},
      {",a=b v=1", "empty"},
      {"m,a= v=1", "no value"},
      {"m,=b v=1", "no key"},
      {"m,a=1,a=2 v=1", "twice"},
      {"m v=on", "double quotes"},
      {"m v=1.5i 1700000000", "1.5i"},
      {"m v=-1u", "-1u"},
      {"m v=i", "\"i\""},
      {"m v=9223372036854775808i", "in range"},
      {"m v=1e999", "in range"},
      {"m v=\"open", "closing quote"},
      {"m v=\"a\"b", "closing quote"},
      {"m v=\"\xff\"", "UTF-8"},
      {"m\xff v=1", "UTF-8"},
      {"m,a=\x01 v=1", "control"},
      {"time,level", "format=csv"},
      {"time,water level", "format=csv"},
      {"m v=1 86400", "precision"},
      {"m v=1 0", "precision"},
      {"m v=1 1.5", "whole number"},
      {"m v=1 99999999999999999999", "64 bits"},
      {"m v=1 9999999999999999999", "years"},
      {"m v=1 1700000000 x", "whole number"},
      {"m,a=" + std::string(16 * kKiB - 1, 'x') + " v=1", "limit of 16384"},
      {"m " + std::string(kKiB + 1, 'x') + "=1", "limit of 1024"},
      {"m v=\"" + std::string(70'000, 'x') + "\"", "limit"},
      {"m v=1" + std::string(2 * kMiB, '0'), "longer than the limit"}};
  for (const auto& [line, words] : cases) {
    const Parsed parsed = parse("m v=1 1700000000\n" + line + "\nm s=\"x\" 1700000002\n");
    EXPECT_EQ(parsed.rows, (Rows{"m:@1700000000 v=1", "m:@1700000002 s='x'"})) << line.substr(0, 40);
    ASSERT_EQ(parsed.refused_lines(), Lines{2}) << line.substr(0, 40);
    EXPECT_TRUE(parsed.says(words)) << line.substr(0, 40) << ": " << parsed.report.refusals[0].reason;
  }
}

TEST(Line, TextWithinARefusedLinesStringIsNotReadAsLines) {
  const Parsed parsed = parse("m,a= s=\"one\nm v=666 1700000001\n\" 1700000000\nm v=\n");
  EXPECT_EQ(parsed.rows, Rows{});
  EXPECT_EQ(parsed.refused_lines(), (Lines{1, 4}));
}

TEST(Line, CountsEveryRefusalButKeepsFew) {
  std::string body;
  for (int i = 0; i < 50'000; ++i) body += "m v=\"\\\"\n";
  const Parsed parsed = parse(body + "m v=1 1700000000");
  EXPECT_EQ(parsed.report.refusals.size(), 100U);
  EXPECT_EQ(parsed.report.rejected, 50'000U);
  EXPECT_EQ(parsed.rows, Rows{"m:@1700000000 v=1"});
}

TEST(Line, FieldsMayComeAndGoInAnyOrder) {
  const std::vector<std::string> keys{"a",
                                      "ab",
                                      "abc",
                                      std::string(31, 'k'),
                                      std::string(32, 'k'),
                                      std::string(33, 'k'),
                                      std::string(32, 'k') + "x",
                                      std::string(200, 'k')};
  std::mt19937 random(2);
  std::string body;
  Rows expected;
  for (int i = 0; i < 2000; ++i) {
    const std::string table = random() % 2 == 0 ? "m" : "n";
    std::string fields;
    for (size_t key = random() % 3; key < keys.size(); key += 1 + random() % 3)
      fields += fmt::format("{}={} ", keys[key], i);
    fields.pop_back();
    expected.push_back(fmt::format("{}:@1700000000 {}", table, fields));
    std::ranges::replace(fields, ' ', ',');
    body += fmt::format("{} {} 1700000000\n", table, fields);
  }
  EXPECT_EQ(parse(body).rows, expected);
}

TEST(Line, ReadsBackWhatIsEscaped) {
  std::mt19937 random(3);
  const auto text = [&](std::string_view letters) {
    std::string out;
    for (size_t size = 1 + random() % 7; size > 0; --size) out += letters[random() % letters.size()];
    return out;
  };
  for (int i = 0; i < 20'000; ++i) {
    const std::string table = text("a, =\\#\"");
    const std::string sensor = text("ab,== \\");
    const std::string column = text("a, =\\\"");
    const std::string value = text("a, =\\\"\n");
    std::string line;
    append_line_table(line, table);
    append_line_sensor(line, sensor);
    append_line_name(line += ' ', column);
    append_line_string(line += '=', value);
    ASSERT_EQ(parse(line + " 1700000000").rows,
              Rows{fmt::format("{}:{}@1700000000 {}='{}'", table, sensor, column, value)})
        << line;
  }
}

TEST(Line, AnExportStopsAtEachComment) {
  std::string body =
      "# DDL\nCREATE DATABASE a WITH NAME autogen\nm s=\"\n# no comment\" 5\n# CONTEXT-DATABASE:b\nm v=2 6\n";
  const WriteOptions options{.precision = 1, .is_export = true};
  Report report;
  Reader reader(options, PaddedText(body), report);
  Batch batch;
  Rows stops;
  while (reader.read(batch, kMiB))
    stops.push_back(fmt::format("{} {}", batch.rows().size(), std::exchange(report.comment, {})));
  EXPECT_EQ(stops, (Rows{"0 # DDL", "0 CREATE DATABASE a WITH NAME autogen", "1 # CONTEXT-DATABASE:b"}));
  EXPECT_EQ(report.accepted, 2U);
}

}  // namespace
}  // namespace weft
