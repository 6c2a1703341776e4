#include <array>
#include <charconv>
#include <limits>
#include <numeric>
#include <random>

#include <gtest/gtest.h>

#include "query/output/json_writer.hpp"
#include "query/output/number_text.hpp"
#include "query/output/row_order.hpp"
#include "store/model/time_grammar.hpp"

namespace weft {
namespace {

std::string text_of(const Value& value) {
  std::string text;
  JsonWriter(text).value(value);
  return text;
}

std::string text_of(double number) { return text_of(Value::of_float(number)); }

std::string text_of(Time time, const TimeStyle& style) {
  std::array<char, TimeWriter::kBytes> text{};
  return {text.data(), TimeWriter(style, false).write(text.data(), time)};
}

TEST(NumberText, WritesFloatsInTheirShortestForm) {
  EXPECT_EQ(text_of(0.0), "0");
  EXPECT_EQ(text_of(-0.0), "-0.0");
  EXPECT_EQ(text_of(40.0), "40");
  EXPECT_EQ(text_of(-0.05), "-0.05");
  EXPECT_EQ(text_of(0.00000001), "0.00000001");
  EXPECT_EQ(text_of(9999999.99999999), "9999999.99999999");
  EXPECT_EQ(text_of(10000000.5), "10000000.5");
  EXPECT_EQ(text_of(0.1 + 0.2), "0.30000000000000004");
  EXPECT_EQ(text_of(-0.0012345678901234567), "-0.0012345678901234567");
  EXPECT_EQ(text_of(4503599627370495.5), "4503599627370495.5");
  EXPECT_EQ(text_of(5e-324), "5e-324");
  EXPECT_EQ(text_of(-1.7976931348623157e308), "-1.7976931348623157e+308");
}

TEST(NumberText, KeepsAWholeFloatPastTwoToThe53AFloat) {
  EXPECT_EQ(text_of(9007199254740992.0), "9007199254740992");
  EXPECT_EQ(text_of(9007199254740994.0), "9007199254740994.0");
  EXPECT_EQ(text_of(1e16), "1e+16");
}

TEST(NumberText, WritesIntegersToTheirEnds) {
  EXPECT_EQ(text_of(Value::of_int(0)), "0");
  EXPECT_EQ(text_of(Value::of_int(100'000'000)), "100000000");
  EXPECT_EQ(text_of(Value::of_int(std::numeric_limits<int64_t>::min())), "-9223372036854775808");
  EXPECT_EQ(text_of(Value::of_uint(std::numeric_limits<uint64_t>::max())), "18446744073709551615");
  EXPECT_EQ(text_of(Value::of_bool(true)) + text_of(Value::of_bool(false)), "truefalse");
}

TEST(NumberText, AgreesWithTheStandardLibraryOnDecimalsAndTheirNeighbours) {
  std::mt19937_64 random(1);
  for (int round = 0; round < 100'000; ++round) {
    const auto digits = static_cast<double>(random() % 1'000'000'000'000'000 >> random() % 48);
    const double decimal = digits / std::pow(10.0, random() % 10);
    for (const double number : {decimal, -decimal, std::nextafter(decimal, 1e300)}) {
      std::array<char, 400> text{};
      const std::string shortest(text.data(),
                                 std::to_chars(text.begin(), text.end(), number, std::chars_format::fixed).ptr);
      const std::string written = text_of(number);
      ASSERT_EQ(std::strtod(written.c_str(), nullptr), number) << written;
      if (std::abs(number) >= 1e-4) {
        ASSERT_EQ(written, shortest);
      }
    }
  }
}

TEST(TimeText, DropsTrailingZerosUnlessAWidthIsSet) {
  EXPECT_EQ(text_of(0, {}), "1970-01-01T00:00:00Z");
  EXPECT_EQ(text_of(1'709'251'199'500'000'000, {}), "2024-02-29T23:59:59.5Z");
  EXPECT_EQ(text_of(-1, {}), "1969-12-31T23:59:59.999999999Z");
  EXPECT_EQ(text_of(kMinTime, {}), "1677-09-21T00:12:43.145224192Z");
  EXPECT_EQ(text_of(kMaxTime, {}), "2262-04-11T23:47:16.854775807Z");
  EXPECT_EQ(text_of(kSecond, {.fraction_digits = 3}), "1970-01-01T00:00:01.000Z");
  EXPECT_EQ(text_of(1000, {.fraction_digits = 9}), "1970-01-01T00:00:00.000001000Z");
}

TEST(TimeText, FloorsEpochs) {
  EXPECT_EQ(text_of(1'999'999'999, {.epoch = kSecond}), "1");
  EXPECT_EQ(text_of(-1, {.epoch = kMillisecond}), "-1");
  EXPECT_EQ(text_of(kMinTime, {.epoch = 1}), "-9223372036854775808");
}

TEST(TimeText, WritesEpochsWhoseLeadingDigitsChangeInEitherDirection) {
  TimeWriter writer({.epoch = kMillisecond});
  for (const int64_t milliseconds : {1'735'699'999'998L, 1'735'699'999'999L, 1'735'700'000'000L, 1'735'700'000'007L,
                                     1'735'699'999'999L, 100'000'000L, 99'999'999L, -5L, 9'223'372'036'854L, 0L}) {
    std::array<char, TimeWriter::kBytes> text{};
    EXPECT_EQ(std::string(text.data(), writer.write(text.data(), milliseconds * kMillisecond + 1)),
              std::to_string(milliseconds));
  }
}

TEST(TimeText, FollowsAClockChangeInEitherDirection) {
  std::string text;
  TimeWriter writer({.zone = parse_zone("America/St_Johns")});
  JsonWriter json(text);
  for (const Time second : {1730608199, 1730608200, 1730608200, 1730608200, 1730608199})
    json.time(second * kSecond, writer);
  EXPECT_EQ(text, R"("2024-11-03T01:59:59-02:30","2024-11-03T01:00:00-03:30","2024-11-03T01:00:00-03:30",)"
                  R"("2024-11-03T01:00:00-03:30","2024-11-03T01:59:59-02:30")");
}

TEST(TimeText, NamesTheRightInstantWhenAnOffsetHasSeconds) {
  EXPECT_EQ(text_of(0, {.zone = parse_zone("Africa/Monrovia")}), "1969-12-31T23:16:00-00:44");
}

TEST(JsonWriter, EscapesStringsOfAnyLength) {
  EXPECT_EQ(text_of(Value::of_string("é\"\\\n\x1f")), R"("é\"\\\n\u001f")");
  for (size_t plain = 0; plain < 40; ++plain) {
    const std::string letters(plain, 'x');
    EXPECT_EQ(text_of(Value::of_string(letters + '\t')), '"' + letters + "\\t\"");
    EXPECT_EQ(text_of(Value::of_string('\t' + letters)), "\"\\t" + letters + '"');
  }
}

TEST(JsonWriter, PlacesCommas) {
  std::string text;
  JsonWriter json(text);
  json.begin_object().key("a").begin_array().number(1).number(std::nan("")).begin_object().end_object().end_array();
  json.key("b").boolean(false).end_object();
  EXPECT_EQ(text, R"({"a":[1,null,{}],"b":false})");
}

TEST(RowOrder, IsAStableSortByTime) {
  std::mt19937_64 random(2);
  for (const uint64_t unit : {uint64_t{1}, uint64_t{kMillisecond}, uint64_t{kSecond}, uint64_t{1} << 56U}) {
    for (const size_t size : {0, 2, 3000, 5000}) {
      Chunk chunk;
      for (size_t row = 0; row < size; ++row) {
        chunk.sensors.push_back(row);
        chunk.times.push_back(static_cast<Time>(random() % 256 * unit + (size == 3000 ? random() % 3 : 0)));
      }
      Buffer<uint32_t> sorted(size);
      std::iota(sorted.begin(), sorted.end(), 0U);
      std::ranges::stable_sort(sorted, {}, [&](uint32_t row) { return chunk.times[row]; });
      EXPECT_EQ(rows_in_order(chunk, KeyOrder::ByTime), sorted);
    }
  }
}

TEST(RowOrder, TakesSensorsWithTheSameTimesInTurn) {
  const Chunk chunk{.sensors = {0, 0, 0, 4, 4, 4}, .times = {1, 2, 5, 1, 2, 5}};
  EXPECT_EQ(rows_in_order(chunk, KeyOrder::ByTime), (Buffer<uint32_t>{0, 3, 1, 4, 2, 5}));
}

}  // namespace
}  // namespace weft
