#include <gtest/gtest.h>

#include "query/influxql/parsing/parser.hpp"
#include "query/influxql/planning/formulas.hpp"
#include "query/influxql/planning/select_plan.hpp"
#include "store/model/error.hpp"

namespace weft::influxql {
namespace {

constexpr Time kNow = 1'717'243'200 * kSecond;  // 2024-06-01T12:00:00Z

SelectPlan plan_of(const std::string& query) { return plan_select(parse_statements(query).at(0), {{.now = kNow}}); }

TimeRange times_of(const std::string& condition) {
  return plan_of("SELECT v FROM m WHERE " + condition).condition.times;
}

Value computed(const std::string& formula, const Value& v) {
  Chunk row{{0}, {0}, {Column{}}};
  row.columns[0].append(0, v);
  const Column result = formula_of(plan_of("SELECT " + formula + " FROM m").formulas.at(0)).evaluate(row);
  return result.size() == 0 ? Value{} : result.value(0);
}

std::string refusal_of(const std::string& query) {
  try {
    plan_of(query);
  } catch (const Error& error) {
    EXPECT_EQ(error.fault(), Fault::Invalid) << query;
    return error.what();
  }
  return "(accepted)";
}

std::string repeated(const std::string& text, size_t times) {
  std::string all;
  while (times-- > 0) all += text;
  return all;
}

TEST(InfluxqlParser, ReadsEveryClauseOfAPanel) {
  const auto statements = parse_statements(
      R"(select MEAN("a \"b\"") AS "x" from "db"."rp"."m", /n\/o/ where k = 'v' group by time(1m), * fill(-2.5) )"
      "order by time desc limit 5 offset 6 slimit 7 soffset 8 tz('Asia/Tokyo') -- the end\n;;/* ; */ SHOW databases;");
  ASSERT_EQ(statements.size(), 2U);
  const Statement& select = statements[0];
  EXPECT_TRUE(select.fields.at(0).expression.is_call("mean"));
  EXPECT_EQ(select.fields[0].expression.operands.at(0).text, "a \"b\"");
  EXPECT_EQ(select.fields[0].alias, "x");
  EXPECT_EQ(select.database, "db");
  EXPECT_TRUE(any_covers(select.measurements, "m"));
  EXPECT_TRUE(any_covers(select.measurements, "on/off"));
  EXPECT_FALSE(any_covers(select.measurements, "rp"));
  EXPECT_EQ(select.dimensions.size(), 2U);
  EXPECT_EQ(select.fill.number, Value::of_float(-2.5));
  EXPECT_EQ(select.descending, true);
  EXPECT_EQ((std::array{select.rows.limit, select.rows.offset, select.series.limit, select.series.offset}),
            (std::array<uint64_t, 4>{5, 6, 7, 8}));
  EXPECT_EQ(select.zone.name(), "Asia/Tokyo");
  EXPECT_EQ(statements[1].kind, Statement::Kind::ShowDatabases);
}

TEST(InfluxqlParser, ABoundValueIsNeverReadAsSyntax) {
  const auto statements = parse_statements("SELECT v FROM m WHERE k = $k", parse_bindings(R"({"k":"' OR 1=1; --"})"));
  ASSERT_EQ(statements.size(), 1U);
  EXPECT_EQ(statements[0].condition->operands.at(1).text, "' OR 1=1; --");
}

TEST(InfluxqlParser, RefusalsNameTheCause) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"SELECT v\nFROM WHERE", "found \"WHERE\", expected a name"},
      {"SELECT v\nFROM WHERE", "at line 2, char 6"},
      {"SELECT v FROM m LIMIT 1 WHERE a = 1", "found \"WHERE\""},
      {"SELECT v FROM m WHERE k = (SELECT v FROM m)", "a subquery can only stand in FROM"},
      {"SELECT v FROM (SELECT v FROM m", "expected )"},
      {"SELECT v FROM (SELECT v FROM m ORDER BY time DESC)", "ordered in the same direction"},
      {"SELECT v FROM (SELECT v FROM m ORDER BY time) ORDER BY time DESC", "ordered in the same direction"},
      {"SELECT v FROM (SELECT v FROM m GROUP BY time(1m))", "needs an aggregate"},
      {"SELECT v INTO n FROM m", "SELECT INTO is not supported"},
      {"DROP MEASUREMENT m", "DROP is not supported"},
      {"SHOW USERS", "SHOW \"USERS\" is not supported"},
      {"SHOW SERIES CARDINALITY", "CARDINALITY is not supported"},
      {"CREATE DATABASE d WITH DURATION 1d", "PUT /v1/tables/NAME"},
      {"SELECT holt_winters(mean(v), 1, 2) FROM m GROUP BY time(1m)", "\"holt_winters\" is not supported"},
      {"SELECT meen(v) FROM m", "did you mean \"mean\""},
      {"SELECT percentile(v) FROM m", "a field and a percentage"},
      {"SELECT moving_average(v, 1) FROM m", "a count above 1"},
      {"SELECT derivative(v, 0s) FROM m", "positive duration"},
      {"SELECT derivative(v) FROM m GROUP BY time(1m)", "needs an aggregate"},
      {"SELECT derivative(mean(v)) FROM m", "needs GROUP BY time()"},
      {"SELECT mean(a + b) FROM m", "must be a field"},
      {"SELECT mean(v), v FROM m", "beside one selector"},
      {"SELECT top(v, 2), max(v) FROM m", "cannot be combined"},
      {"SELECT v FROM m GROUP BY time(1m)", "needs an aggregate"},
      {"SELECT mean(v) FROM m GROUP BY time(0s)", "positive duration"},
      {"SELECT 'v' FROM m", "is a string"},
      {"SELECT time FROM m", "at least one field"},
      {"SELECT * + 1 FROM m", "not supported in arithmetic"},
      {"SELECT v FROM m ORDER BY v", "only ORDER BY time"},
      {"SELECT v FROM m WHERE time > \"2024-06-01\"", "single quotes"},
      {"SELECT v FROM m WHERE time < 1 OR time > 2", "OR between time ranges"},
      {"SELECT v FROM m WHERE time > now() + 10000w + 10000w", "from 1678 to 2261"},
      {"SELECT v FROM m WHERE k =~ /(/", "bad regular expression"},
      {"SELECT v FROM m WHERE k = 'open", "never closed"},
      {"SELECT v FROM m WHERE $timeFilter", "no value for \"$timeFilter\""},
      {"SELECT v AS \"\xff\" FROM m", "not UTF-8"},
  };
  for (const auto& [query, cause] : cases) {
    const std::string refusal = refusal_of(query);
    EXPECT_NE(refusal.find(cause), std::string::npos) << query << "\n" << refusal;
  }
}

TEST(InfluxqlParser, DepthIsLimitedHoweverItArises) {
  for (const std::string& formula : {repeated("(", 5000) + "v", repeated("- ", 5000) + "v",
                                     repeated("abs(", 5000) + "v", "v" + repeated(" + v", 5000)}) {
    EXPECT_NE(refusal_of("SELECT " + formula + " FROM m").find("nested more than 100 deep"), std::string::npos);
  }
  EXPECT_EQ(refusal_of("SELECT " + repeated("(", 90) + "v" + repeated(")", 90) + " FROM m"), "(accepted)");
}

TEST(InfluxqlParser, SubqueriesNestSixteenDeep) {
  const auto nested = [](size_t depth) {
    return repeated("SELECT v FROM (", depth) + "SELECT v FROM m" + repeated(")", depth);
  };
  EXPECT_EQ(refusal_of(nested(16)), "(accepted)");
  EXPECT_NE(refusal_of(nested(17)).find("nested more than 16 deep"), std::string::npos);
}

TEST(InfluxqlParser, ALongListOfAlternativesCostsNoDepthButHasALimit) {
  const std::string query = "SELECT v FROM m WHERE k = 'a'";
  EXPECT_EQ(plan_of(query + repeated(" OR k = 'b'", 2000)).condition.terms.at(0).operands.size(), 2001U);
  EXPECT_NE(refusal_of(query + repeated(" OR k = 'b'", 6000)).find("longer than 20000"), std::string::npos);
  EXPECT_NE(refusal_of(query + repeated(" OR k =~ /b/", 201)).find("more than 200 regular"), std::string::npos);
}

TEST(InfluxqlTimes, BoundsIncludeOrExcludeTheirEnds) {
  EXPECT_EQ(times_of("time >= 5 AND time <= 9"), (TimeRange{5, 9}));
  EXPECT_EQ(times_of("time > 5u AND (k = 'v' AND 2ms > time)"), (TimeRange{5001, 1'999'999}));
  EXPECT_EQ(times_of("time = 3µ"), (TimeRange{3000, 3000}));
  EXPECT_EQ(times_of("TIME > now() - 1h30m"), (TimeRange{1'717'237'800'000'000'001, kMaxTime}));
  EXPECT_EQ(times_of("time >= -1s"), (TimeRange{-1'000'000'000, kMaxTime}));
  EXPECT_EQ(times_of("time >= '2024-06-01 14:00:00' + 1s tz('Europe/Paris')").first, 1'717'243'201'000'000'000);
  EXPECT_EQ(plan_of("SELECT mean(v) FROM m GROUP BY time(1h)").times_within({}, kNow).last, kNow);
}

TEST(InfluxqlPlan, ColumnsAreNamedAsInfluxdbNamesThem) {
  EXPECT_EQ(plan_of("SELECT time AS t, max(a), max(b) * 2, min(a) AS max_1, max(a) - (min(b) + 1) FROM m").columns,
            (std::vector<std::string>{"t", "max", "max_2", "max_1", "max_min"}));
  EXPECT_EQ(plan_of("SELECT top(v, room, 2) FROM m").columns, (std::vector<std::string>{"time", "top", "room"}));
}

TEST(InfluxqlArithmetic, IntegersStayWholeUntilTheyAreDividedOrOverflow) {
  EXPECT_EQ(computed("2 + v * 3 % 4", Value::of_int(5)), Value::of_int(5));
  EXPECT_EQ(computed("v / 2", Value::of_int(5)), Value::of_float(2.5));
  EXPECT_EQ(computed("v / 0", Value::of_int(5)), Value::of_float(0));
  EXPECT_EQ(computed("v + 1", Value::of_int(9'007'199'254'740'992)), Value::of_int(9'007'199'254'740'993));
  EXPECT_EQ(computed("v + 1", Value::of_int(INT64_MAX)), Value::of_uint(9'223'372'036'854'775'808U));
  EXPECT_EQ(computed("v * 4", Value::of_int(INT64_MIN)), Value::of_float(-0x1p65));
  EXPECT_EQ(computed("v % -1", Value::of_int(INT64_MIN)), Value::of_int(0));
  EXPECT_EQ(computed("v & 6 | 1", Value::of_int(12)), Value::of_int(5));
  EXPECT_EQ(computed("abs(v)", Value::of_int(-4)), Value::of_int(4));
  EXPECT_EQ(computed("v::integer", Value::of_float(-2.9)), Value::of_int(-2));
  EXPECT_EQ(computed("round(log(v, 2))", Value::of_float(9)), Value::of_float(3));
}

TEST(InfluxqlArithmetic, WhatHasNoAnswerIsNull) {
  EXPECT_TRUE(computed("v + 1", Value{}).is_null());
  EXPECT_TRUE(computed("v + 1", Value::of_string("2")).is_null());
  EXPECT_TRUE(computed("sqrt(v)", Value::of_float(-1)).is_null());
  EXPECT_TRUE(computed("v * v", Value::of_float(1e200)).is_null());
}

TEST(InfluxqlPattern, AListMatchesItsWholeTextsOnly) {
  const Pattern list(R"(^(b|a\.c|)$)");
  for (const char* text : {"b", "a.c", ""}) EXPECT_TRUE(list.found_in(text)) << text;
  for (const char* text : {"a", "bb", "abc", "b\n"}) EXPECT_FALSE(list.found_in(text)) << text;
}

TEST(InfluxqlPattern, OnlyAPlainListIsTakenForOne) {
  using Texts = std::vector<std::string>;
  EXPECT_EQ(Pattern(R"(^a\.b$)").listed_texts(), Texts{"a.b"});
  EXPECT_EQ(Pattern(R"(^(a\-1|b c|\(\)|ü)$)").listed_texts(), (Texts{"()", "a-1", "b c", "ü"}));
  for (const char* other :
       {"a", "^a", "^a|b$", "^a.$", "^(a)|(b)$", "^(a)(b)$", R"(^a\d$)", R"(^a\$)", "^(?i)a$", "$"}) {
    EXPECT_EQ(Pattern(other).listed_texts(), Texts{}) << other;
  }
}

}  // namespace
}  // namespace weft::influxql
