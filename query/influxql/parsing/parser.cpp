#include "query/influxql/parsing/parser.hpp"

#include <array>
#include <utility>

#include "query/influxql/parsing/expression_parser.hpp"
#include "query/influxql/parsing/lexer.hpp"
#include "store/model/ascii.hpp"
#include "store/model/error.hpp"
#include "store/model/names.hpp"
#include "store/model/time_grammar.hpp"

namespace weft::influxql {
namespace {

using Kind = Statement::Kind;

constexpr size_t kMaxSubqueryDepth = 16;

constexpr auto kOtherStatements = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"DELETE", "use DELETE /v1/readings"},
    {"DROP", "use DELETE on /v1/readings, /v1/tables/NAME or /v1/namespaces/NAME"},
    {"ALTER", "set retention with PUT /v1/tables/NAME"},
    {"INSERT", "post line protocol to /write"},
    {"EXPLAIN", "use explain=true on /v1/readings"},
    {"GRANT", "tokens and their scopes are in the settings file"},
    {"REVOKE", "tokens and their scopes are in the settings file"},
    {"SET", "tokens and their scopes are in the settings file"},
    {"KILL", "a query ends when its client disconnects"},
});

class StatementParser {
 public:
  StatementParser(std::string_view text, const Bindings& bindings, const ParseChecks& checks)
      : checks_(checks), lexer_(text, checks.charge), expressions_(lexer_, bindings) {}

  std::vector<Statement> statements() {
    std::vector<Statement> all;
    while (lexer_.peek().kind != Token::Kind::End) {
      if (lexer_.accept(";")) continue;
      statement_ = {};
      statement();
      all.push_back(std::move(statement_));
      if (lexer_.peek().kind != Token::Kind::End && !lexer_.at(";")) lexer_.fail_expecting("; or a later clause");
    }
    return all;
  }

 private:
  void statement() {
    if (lexer_.at("SELECT") || lexer_.at("SHOW")) checks_.before_reading();
    if (lexer_.accept("SELECT")) return select();
    if (lexer_.accept("SHOW")) return show();
    if (lexer_.accept("CREATE")) return create();
    for (const auto& [word, advice] : kOtherStatements) {
      if (lexer_.at(word)) lexer_.fail_here(fmt::format("{} is not supported ({})", word, advice));
    }
    lexer_.fail_expecting("SELECT, SHOW or CREATE DATABASE");
  }

  void select() {
    do {
      SelectedField field{expressions_.expression()};
      if (lexer_.accept("AS")) field.alias = lexer_.take_name();
      statement_.fields.push_back(std::move(field));
    } while (lexer_.accept(","));
    if (lexer_.at("INTO")) lexer_.fail_here("SELECT INTO is not supported");
    lexer_.expect("FROM");
    do {
      lexer_.accept("(") ? subquery() : measurement();
    } while (lexer_.accept(","));
    if (!statement_.measurements.empty() && !statement_.subqueries.empty()) {
      lexer_.fail_here("a measurement beside a subquery is not supported; put it in a subquery too");
    }
    where();
    if (lexer_.accept("GROUP")) {
      lexer_.expect("BY");
      do {
        statement_.dimensions.push_back(expressions_.expression());
      } while (lexer_.accept(","));
    }
    if (lexer_.accept("fill")) fill();
    if (lexer_.accept("ORDER")) order();
    statement_.rows = page("LIMIT", "OFFSET");
    statement_.series = page("SLIMIT", "SOFFSET");
    if (lexer_.accept("tz")) zone();
  }

  void subquery() {
    if (++depth_ > kMaxSubqueryDepth) {
      lexer_.fail_here(fmt::format("subqueries are nested more than {} deep", kMaxSubqueryDepth));
    }
    Statement outer = std::exchange(statement_, {});
    lexer_.expect("SELECT");
    select();
    lexer_.expect(")");
    outer.subqueries.push_back(std::move(statement_));
    statement_ = std::move(outer);
    --depth_;
  }

  void create() {
    if (!lexer_.accept("DATABASE")) refuse_variant("CREATE", "CREATE DATABASE");
    statement_.kind = Kind::CreateDatabase;
    statement_.database = lexer_.take_name();
    if (lexer_.at("WITH")) {
      lexer_.fail_here("CREATE DATABASE ... WITH is not supported (set retention with PUT /v1/tables/NAME)");
    }
  }

  void show() {
    const Kind kind = statement_.kind = shown_kind();
    if (lexer_.at("CARDINALITY") || lexer_.at("EXACT")) lexer_.fail_here("SHOW ... CARDINALITY is not supported");
    if (kind == Kind::ShowDatabases) return;
    if (lexer_.accept("ON")) statement_.database = lexer_.take_name();
    if (kind == Kind::ShowRetentionPolicies) return;
    if (kind == Kind::ShowMeasurements && lexer_.accept("WITH")) {
      lexer_.expect("MEASUREMENT");
      if (!lexer_.accept("=~")) lexer_.expect("=");
      measurement();
    } else if (kind != Kind::ShowMeasurements && lexer_.accept("FROM")) {
      do {
        measurement();
      } while (lexer_.accept(","));
    }
    if (kind == Kind::ShowTagValues) keys();
    if (kind != Kind::ShowFieldKeys) where();
    statement_.rows = page("LIMIT", "OFFSET");
  }

  Kind shown_kind() {
    if (lexer_.accept("DATABASES")) return Kind::ShowDatabases;
    if (lexer_.accept("MEASUREMENTS")) return Kind::ShowMeasurements;
    if (lexer_.accept("SERIES")) return Kind::ShowSeries;
    if (lexer_.accept("RETENTION")) {
      lexer_.expect("POLICIES");
      return Kind::ShowRetentionPolicies;
    }
    if (lexer_.accept("FIELD")) {
      lexer_.expect("KEYS");
      return Kind::ShowFieldKeys;
    }
    if (lexer_.accept("TAG")) {
      if (lexer_.accept("KEYS")) return Kind::ShowTagKeys;
      if (lexer_.accept("VALUES")) return Kind::ShowTagValues;
      lexer_.fail_expecting("KEYS or VALUES");
    }
    refuse_variant("SHOW", "SHOW DATABASES, RETENTION POLICIES, MEASUREMENTS, SERIES, FIELD KEYS, TAG KEYS or VALUES");
  }

  [[noreturn]] void refuse_variant(std::string_view verb, std::string_view supported) const {
    if (lexer_.peek().kind != Token::Kind::Word) lexer_.fail_expecting(supported);
    lexer_.fail_here(fmt::format("{} {} is not supported, only {}", verb, in_quotes(lexer_.peek().text), supported));
  }

  /// `[[database.]policy.]measurement`.
  void measurement() {
    std::vector<std::string> qualifiers;
    NameChoice choice = name_or_pattern();
    while (!choice.pattern && qualifiers.size() < 2 && lexer_.accept(".")) {
      qualifiers.push_back(std::move(choice.name));
      choice = qualifiers.size() == 1 && lexer_.at(".") ? NameChoice{} : name_or_pattern();
    }
    if (qualifiers.size() == 2) {
      if (!statement_.database.empty() && statement_.database != qualifiers[0]) {
        lexer_.fail_here("reading several databases in one statement is not supported");
      }
      statement_.database = qualifiers[0];
    }
    if (!qualifiers.empty()) choice.policy = qualifiers.back();
    statement_.measurements.push_back(std::move(choice));
  }

  NameChoice name_or_pattern() {
    if (lexer_.at("/")) return {.pattern = expressions_.pattern()};
    return {.name = lexer_.take_name()};
  }

  void keys() {
    lexer_.expect("WITH");
    lexer_.expect("KEY");
    if (lexer_.accept("IN")) {
      lexer_.expect("(");
      do {
        statement_.keys.push_back({.name = lexer_.take_name()});
      } while (lexer_.accept(","));
      return lexer_.expect(")");
    }
    statement_.keys_excluded = lexer_.accept("!=") || lexer_.accept("<>") || lexer_.accept("!~");
    if (!statement_.keys_excluded && !lexer_.accept("=~")) lexer_.expect("=");
    statement_.keys.push_back(name_or_pattern());
    if (lexer_.accept("::")) lexer_.expect("tag");
  }

  void where() {
    if (lexer_.accept("WHERE")) statement_.condition = expressions_.expression();
  }

  void fill() {
    lexer_.expect("(");
    Filling& fill = statement_.fill;
    if (lexer_.accept("none")) {
      fill.kind = Filling::Kind::None;
    } else if (lexer_.accept("previous")) {
      fill.kind = Filling::Kind::Previous;
    } else if (lexer_.accept("linear")) {
      fill.kind = Filling::Kind::Linear;
    } else if (!lexer_.accept("null")) {
      const Expression number = expressions_.expression();
      if (!number.is(Expression::Kind::Number)) {
        lexer_.fail_here("fill() takes null, none, previous, linear or a number");
      }
      fill = {Filling::Kind::Number, number.number};
    }
    lexer_.expect(")");
  }

  void order() {
    lexer_.expect("BY");
    if (!lexer_.at("ASC") && !lexer_.at("DESC")) {
      if (lower_case(lexer_.peek().text) != "time") lexer_.fail_here("only ORDER BY time is supported");
      lexer_.take();
    }
    statement_.descending = !lexer_.accept("ASC") && lexer_.accept("DESC");
  }

  Page page(std::string_view limit_word, std::string_view offset_word) {
    return {.limit = count_after(limit_word), .offset = count_after(offset_word)};
  }

  uint64_t count_after(std::string_view word) {
    if (!lexer_.accept(word)) return 0;
    const Expression count = expressions_.expression();
    if (!count.is(Expression::Kind::Number) || count.number.type != ValueType::Int || count.number.as_int() < 0) {
      lexer_.fail_here(fmt::format("{} must be followed by a whole number, 0 or more", word));
    }
    return count.number.bits;
  }

  void zone() {
    lexer_.expect("(");
    if (lexer_.peek().kind != Token::Kind::String) lexer_.fail_expecting("a zone in single quotes: 'Europe/Paris'");
    statement_.zone = parse_zone(lexer_.take().text);
    lexer_.expect(")");
  }

  const ParseChecks& checks_;
  Lexer lexer_;
  ExpressionParser expressions_;
  Statement statement_;
  size_t depth_ = 0;
};

}  // namespace

std::vector<Statement> parse_statements(std::string_view text, const Bindings& bindings, const ParseChecks& checks) {
  return StatementParser(text, bindings, checks).statements();
}

}  // namespace weft::influxql
