#include <array>
#include <cmath>
#include <random>
#include <string>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "query/expression/parser.hpp"
#include "store/model/error.hpp"

namespace weft {
namespace {

using testing::HasSubstr;

constexpr int64_t kMost = std::numeric_limits<int64_t>::max();
constexpr int64_t kLeast = std::numeric_limits<int64_t>::min();
constexpr std::array<std::string_view, 7> kNames = {"volts", "amps", "grid-out", "state", "on", "absent", "temp:°C"};

Value whole(int64_t number) { return Value::of_int(number); }
Value real(double number) { return Value::of_float(number); }

Chunk chunk_of(size_t rows) { return {Buffer<uint32_t>(rows, 0), Buffer<Time>(rows, 0), {}}; }

Value value_of(std::string_view text) {
  Chunk chunk = chunk_of(1);
  for (const Value& value : {whole(230), real(2.5), whole(-7), Value::of_string("run"), Value::of_bool(true)}) {
    chunk.columns.emplace_back(Column{.position = static_cast<uint32_t>(chunk.columns.size())}).append(0, value);
  }
  const Column result = parse_formula(text, kNames).evaluate(chunk);
  return result.size() == 0 ? Value{} : result.value(0);
}

std::string error_of(std::string_view text) {
  try {
    parse_formula(text, kNames);
  } catch (const Error& error) {
    return error.fault() == Fault::Invalid ? error.what() : "another fault";
  }
  return "no error";
}

TEST(Expression, OperatorsBindAsInArithmetic) {
  EXPECT_EQ(value_of("1+2*3-4"), whole(3));
  EXPECT_EQ(value_of("(1+2)*-3"), whole(-9));
  EXPECT_EQ(value_of("10-3-2"), whole(5));
  EXPECT_EQ(value_of("volts*amps/1e3"), real(0.575));
  EXPECT_EQ(value_of("\"grid-out\" % 4"), whole(-3));
  EXPECT_EQ(value_of("not volts>300 AND amps<=2.5 or false"), Value::of_bool(true));
  EXPECT_EQ(value_of("true or true and false"), Value::of_bool(true));
  EXPECT_EQ(value_of("on*volts + (amps<>2.5)"), whole(230));
}

TEST(Expression, IntegersStayExactWhereTheyFit) {
  EXPECT_EQ(value_of("9007199254740993+2"), whole(9007199254740995));
  EXPECT_EQ(value_of("9223372036854775807+1"), Value::of_uint(uint64_t{1} << 63U));
  EXPECT_EQ(value_of("-9223372036854775808"), whole(kLeast));
  EXPECT_EQ(value_of("-9223372036854775808 % -1"), whole(0));
  EXPECT_EQ(value_of("18446744073709551615*18446744073709551615"), real(0x1p128));
  EXPECT_EQ(value_of("9007199254740993 > 9007199254740992.0"), Value::of_bool(true));
  EXPECT_EQ(value_of("7/2"), real(3.5));
}

TEST(Expression, WhatHasNoAnswerHasNoValue) {
  for (const char* text : {"absent+1", "state*2", "state", "1/0", "1%0", "amps%0", "sqrt(-1)", "1e308*10", "absent>1",
                           "true or absent", "not state", "if(absent,1,2)", "absent='run'", "min(1,absent)"}) {
    EXPECT_EQ(value_of(text), Value{}) << text;
  }
}

TEST(Expression, ChoicesNeedOnlyWhatTheyPick) {
  EXPECT_EQ(value_of("if(amps>2, volts, absent)"), whole(230));
  EXPECT_EQ(value_of("if(-0.0, 1/0, amps)"), real(2.5));
  EXPECT_EQ(value_of("coalesce(absent, state, 1/0, amps, 9)"), real(2.5));
  EXPECT_EQ(value_of("if(state='run', 1, 0) + (state!='off') + (volts!='run')"), whole(3));
}

TEST(Expression, HasTheUsualFunctions) {
  EXPECT_EQ(value_of("abs(\"grid-out\") + floor(amps) + ceil(amps) + round(amps) + sign(-3)"), real(14));
  EXPECT_EQ(value_of("max(1, volts, 3) - MIN(4, 2)"), whole(228));
  EXPECT_EQ(value_of("round(3.14159, 2)"), real(3.14));
  EXPECT_EQ(value_of("round(1250, -2)"), real(1300));
  EXPECT_EQ(value_of("pow(2, 10) + log(8, 2) + log10(100) + log(1) + sqrt(16)"), real(1033));
  EXPECT_EQ(value_of("degrees(atan2(1, 1)) + cos(pi())"), real(44));
}

TEST(Expression, AMistakeIsPointedAt) {
  EXPECT_EQ(error_of("volts*amsp+1"), R"(there is no column "amsp" at character 7, "amsp+1"; did you mean "amps"?)");
  EXPECT_THAT(error_of("temp:°C+sqr(2)"), HasSubstr(R"x(at character 9, "sqr(2)"; did you mean "sqrt"?)x"));
  EXPECT_THAT(error_of("volts-grid-out"), HasSubstr(R"(did you mean "grid-out", in double quotes?)"));
  EXPECT_THAT(error_of("volts amps"), HasSubstr("%2B"));
  EXPECT_THAT(error_of("(volts*2"), HasSubstr("expected ) at the end"));
  EXPECT_THAT(error_of(""), HasSubstr("expected a number, a name or ( at the end"));
  EXPECT_THAT(error_of("1<amps<3"), HasSubstr("a second comparison at character 7"));
  EXPECT_THAT(error_of("round(1,2,3)"), HasSubstr("round() takes 1 or 2 arguments, not 3"));
  EXPECT_THAT(error_of("max(1)"), HasSubstr("max() takes 2 or more arguments, not 1"));
  EXPECT_THAT(error_of("amps^2"), HasSubstr("pow(x,y)"));
  EXPECT_THAT(error_of("2*\"amps"), HasSubstr("never closed at character 3"));
  EXPECT_THAT(error_of("1st"), HasSubstr("double quotes"));
  EXPECT_THAT(error_of("1e999"), HasSubstr("no float can hold"));
}

TEST(Expression, LengthAndDepthAreLimited) {
  EXPECT_EQ(value_of(std::string(32, '(') + "1" + std::string(32, ')')), whole(1));
  EXPECT_THAT(error_of(std::string(33, '(') + "1" + std::string(33, ')')), HasSubstr("more than 32 levels"));
  EXPECT_THAT(error_of(std::string(9000, '-') + "1"), HasSubstr("more than 32 levels"));
  std::string chain = "10";
  for (int term = 0; term < 4095; ++term) chain += "+2-1";
  EXPECT_EQ(value_of(chain), whole(4105));
  EXPECT_THAT(error_of(chain + "+2-1"), HasSubstr("the limit is 16384"));
}

TEST(Expression, ADefinitionIsCutAtItsFirstEqualsSign) {
  const Definition plain = split_definition("own use = a=1");
  EXPECT_EQ(plain.name, "own use");
  EXPECT_EQ(plain.expression, " a=1");
  EXPECT_EQ(split_definition(R"("a=""b"""=1)").name, R"(a="b")");
  for (const char* text : {"volts*amps", "=1", "a>=1", "\"a\"b=1"}) EXPECT_THROW(split_definition(text), Error) << text;
}

TEST(Formula, KnowsWhichColumnsItCannotDoWithout) {
  const auto works_on_volts = [](std::string_view text) {
    return parse_formula(text, kNames).may_have_value([](uint32_t position) { return position == 0; });
  };
  for (const char* text : {"-volts*2", "coalesce(amps, volts)", "if(volts>1, amps, 0)", "volts='high'"}) {
    EXPECT_TRUE(works_on_volts(text)) << text;
  }
  for (const char* text : {"volts*amps", "coalesce(amps, on)", "if(on, volts, 0)", "if(volts, on, amps)"}) {
    EXPECT_FALSE(works_on_volts(text)) << text;
  }
}

TEST(Formula, RemaindersOfFloatsAreExact) {
  const Formula formula = parse_formula("volts % amps", kNames);
  std::mt19937_64 random(1);
  const auto draw = [&] { return std::ldexp(static_cast<double>(random() % 2001) / 10 - 100, random() % 60 - 20); };
  for (int round = 0; round < 50'000; ++round) {
    const std::array numbers{draw(), draw()};
    if (numbers[1] == 0) continue;
    Chunk chunk = chunk_of(1);
    for (const uint32_t position : {0, 1}) {
      chunk.columns.emplace_back(Column{.position = position}).append(0, real(numbers[position]));
    }
    ASSERT_EQ(formula.evaluate(chunk).value(0), real(std::fmod(numbers[0], numbers[1])));
  }
}

/// Each sort of column takes its own way through the evaluator.
TEST(Formula, GivesForColumnsWhatItsOperationsGiveForSingleValues) {
  const std::vector<std::vector<Value>> sorts = {
      {real(0), real(-0.0), real(2.5), real(-3), real(1e308), real(0x1p53)},
      {whole(0), whole(3), whole(-1), whole(70)},
      {whole(kMost), whole(kLeast), whole(-1), whole((int64_t{1} << 53U) + 1)},
      {Value::of_bool(true), Value::of_bool(false)},
      {whole(2), real(0.5), whole(-9), Value{}},
      {Value::of_string("a"), Value::of_string("b"), Value::of_uint(~uint64_t{0}), real(1), Value::of_bool(true)}};
  constexpr uint32_t kRows = 700;
  std::mt19937 random(2);
  Chunk chunk = chunk_of(kRows);
  std::vector<std::vector<Value>> by_row;
  for (uint32_t position = 0; position < 2 * sorts.size(); ++position) {
    Column& column = chunk.columns.emplace_back(Column{.position = position});
    std::vector<Value>& values = by_row.emplace_back(kRows);
    const std::vector<Value>& sort = sorts[position / 2];
    for (uint32_t row = 0; row < kRows; ++row) {
      if (position % 2 == 0 || random() % 3 != 0) column.append(row, values[row] = sort[random() % sort.size()]);
    }
  }

  for (const Dialect dialect : {Dialect::Weft, Dialect::InfluxQl}) {
    const auto seen = [&](const Value& value) {
      return dialect == Dialect::Weft && !value.is_number() ? Value{} : value;
    };
    for (int code = 0; code < static_cast<int>(Operation::If); ++code) {
      const auto operation = static_cast<Operation>(code);
      for (uint32_t pair = 0; pair < by_row.size() * (operands_of(operation) == 1 ? 1 : by_row.size()); ++pair) {
        const uint32_t left = pair % by_row.size();
        const uint32_t right = pair / by_row.size();
        Formula formula(dialect);
        formula.push_column(left);
        if (operands_of(operation) == 2) formula.push_column(right);
        formula.push(operation);
        const Column result = formula.evaluate(chunk);
        std::vector<Value> found(kRows);
        for (size_t cell = 0; cell < result.size(); ++cell) found[result.rows[cell]] = result.value(cell);
        for (uint32_t row = 0; row < kRows; ++row) {
          ASSERT_EQ(found[row], apply(operation, dialect, seen(by_row[left][row]), seen(by_row[right][row])))
              << "operation " << code << " of columns " << left << " and " << right << " in row " << row;
        }
      }
    }
  }
}

}  // namespace
}  // namespace weft
