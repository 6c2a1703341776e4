#include "query/influxql/parsing/expression_parser.hpp"

#include <algorithm>
#include <array>

#include "query/request/parameter_values.hpp"
#include "store/model/ascii.hpp"
#include "store/model/error.hpp"
#include "store/model/limits.hpp"
#include "store/model/names.hpp"
#include "store/model/time_grammar.hpp"

namespace weft::influxql {
namespace {

using Kind = Expression::Kind;

/// Each use of a bound string is a copy.
constexpr size_t kMaxBoundBytes = kMiB;
/// Of all of a query's regular expressions. It bounds the time to compile them too, whatever the memory budget.
constexpr size_t kMaxPatternBytes = 64 * kMiB;

struct Infix {
  std::string_view spelling;
  Operation op;
  int precedence;
};

constexpr auto kInfixes = std::to_array<Infix>({
    {"OR", Operation::Or, 1},          {"AND", Operation::And, 2},        {"=", Operation::Equal, 3},
    {"!=", Operation::NotEqual, 3},    {"<>", Operation::NotEqual, 3},    {"<", Operation::Less, 3},
    {"<=", Operation::LessOrEqual, 3}, {">", Operation::Greater, 3},      {">=", Operation::GreaterOrEqual, 3},
    {"=~", Operation::Equal, 3},       {"!~", Operation::NotEqual, 3},    {"+", Operation::Add, 4},
    {"-", Operation::Subtract, 4},     {"|", Operation::BitOr, 4},        {"^", Operation::BitXor, 4},
    {"*", Operation::Multiply, 5},     {"/", Operation::DivideOrZero, 5}, {"%", Operation::RemainderOrZero, 5},
    {"&", Operation::BitAnd, 5},
});

/// InfluxQL spells microseconds `u` or `µ`.
Expression duration_of(std::string text) {
  constexpr std::string_view kMicro = "µ";
  if (const size_t at = text.find(kMicro); at != std::string::npos) text.replace(at, kMicro.size(), "u");
  if (const size_t at = text.find('u'); at != std::string::npos && text[at + 1] != 's') text.insert(at + 1, "s");
  return {.kind = Kind::Duration, .number = Value::of_int(parse_duration(text))};
}

}  // namespace

Pattern ExpressionParser::pattern() {
  if (++patterns_ > kMaxPatterns) {
    lexer_.fail_here(fmt::format("the query has more than {} regular expressions; join some with |", kMaxPatterns));
  }
  return Pattern(lexer_.take_regex(), [this](size_t bytes) {
    pattern_bytes_ += bytes;
    if (pattern_bytes_ > kMaxPatternBytes) {
      fail(
          Fault::TooLarge,
          R"(the regular expressions would take more than {} MiB; shorten them, or use fewer \p classes and {{n}} repeats)",
          kMaxPatternBytes / kMiB);
    }
    lexer_.charge(bytes);
  });
}

ExpressionParser::Tree ExpressionParser::operation(int precedence, size_t depth) {
  Tree left = operand(depth);
  while (true) {
    const auto infix = std::ranges::find_if(kInfixes, [&](const Infix& each) { return lexer_.at(each.spelling); });
    if (infix == kInfixes.end() || infix->precedence <= precedence) return left;
    lexer_.take();
    // A long list of alternatives is one node, so it costs no depth.
    const bool extends_list =
        (infix->op == Operation::And || infix->op == Operation::Or) && left.expression.is(infix->op);
    if (!extends_list) {
      Tree joined{{.kind = Kind::Operation, .op = infix->op}};
      adopt(joined, std::move(left));
      left = std::move(joined);
    }
    const bool matches = infix->spelling.ends_with('~');
    adopt(left, matches ? Tree{{.kind = Kind::Regex, .pattern = pattern()}} : operation(infix->precedence, depth + 1));
  }
}

ExpressionParser::Tree ExpressionParser::operand(size_t depth) {
  check_depth(depth);
  switch (lexer_.peek().kind) {
    case Token::Kind::String:
      return {Expression::of_string(lexer_.take().text)};
    case Token::Kind::Number:
      return {number()};
    case Token::Kind::Duration:
      return {duration_of(lexer_.take().text)};
    case Token::Kind::Parameter:
      return {bound_literal()};
    default:
      break;
  }
  if (lexer_.accept("(")) {
    if (lexer_.at("SELECT")) lexer_.fail_here("a subquery can only stand in FROM");
    Tree inner = operation(0, depth + 1);
    lexer_.expect(")");
    return inner;
  }
  if (lexer_.accept("+")) return operand(depth + 1);
  if (lexer_.accept("-")) return negation(depth + 1);
  if (lexer_.accept("*")) return {with_suffix({.kind = Kind::Wildcard})};
  if (lexer_.at("/")) return {{.kind = Kind::Regex, .pattern = pattern()}};
  if (lexer_.accept("TRUE")) return {Expression::of_number(Value::of_bool(true))};
  if (lexer_.accept("FALSE")) return {Expression::of_number(Value::of_bool(false))};
  if (!lexer_.at_name()) lexer_.fail_expecting("a name, a 'string', a number or a function");
  const bool distinct = lexer_.at("DISTINCT");
  std::string name = lexer_.take().text;
  if (lexer_.accept("(")) return call(name, depth + 1);
  if (distinct && lexer_.at_name()) {
    return {{.kind = Kind::Call, .text = "distinct", .operands = {Expression::of_name(lexer_.take_name(), Role::Any)}},
            2};
  }
  while (lexer_.accept(".")) name += "." + lexer_.take_name();
  return {with_suffix(Expression::of_name(std::move(name), Role::Any))};
}

ExpressionParser::Tree ExpressionParser::negation(size_t depth) {
  Tree negated = operand(depth);
  Value& number = negated.expression.number;
  if (number.type == ValueType::Float) {
    number = Value::of_float(-number.as_float());
  } else if (number.type == ValueType::Int || (number.type == ValueType::Uint && number.bits == uint64_t{1} << 63U)) {
    number = {ValueType::Int, -number.bits};
  } else {
    Tree product{{.kind = Kind::Operation, .op = Operation::Multiply}};
    adopt(product, {Expression::of_number(Value::of_int(-1))});
    adopt(product, std::move(negated));
    return product;
  }
  return negated;
}

ExpressionParser::Tree ExpressionParser::call(std::string_view name, size_t depth) {
  Tree tree{{.kind = Kind::Call, .text = lower_case(name)}};
  if (lexer_.accept(")")) return tree;
  do {
    adopt(tree, operation(0, depth));
  } while (lexer_.accept(","));
  lexer_.expect(")");
  return tree;
}

Expression ExpressionParser::number() {
  const Value value = number_in(lexer_.peek().text);
  if (value.is_null()) lexer_.fail_expecting("a number that fits 64 bits");
  lexer_.take();
  return Expression::of_number(value);
}

Expression ExpressionParser::bound_literal() {
  const auto bound = bindings_.find(lexer_.peek().text);
  if (bound == bindings_.end()) {
    lexer_.fail_here(fmt::format("params gives no value for {}", in_quotes("$" + lexer_.peek().text)));
  }
  bound_bytes_ += bound->second.text.size();
  if (bound_bytes_ > kMaxBoundBytes) {
    lexer_.fail_here(fmt::format("the values from params come to more than {} bytes", kMaxBoundBytes));
  }
  lexer_.charge(4 * bound->second.text.size());
  lexer_.take();
  return bound->second;
}

Expression ExpressionParser::with_suffix(Expression name) {
  if (!lexer_.accept("::")) return name;
  name.role = Role::Field;
  if (lexer_.accept("tag")) {
    name.role = Role::Tag;
  } else if (lexer_.accept("float")) {
    name.cast = ValueType::Float;
  } else if (lexer_.accept("integer")) {
    name.cast = ValueType::Int;
  } else if (lexer_.accept("string")) {
    name.role = Role::Text;
  } else if (lexer_.accept("boolean")) {
    name.role = Role::Bools;
  } else if (!lexer_.accept("field")) {
    lexer_.fail_expecting("tag, field, float, integer, string or boolean");
  }
  return name;
}

void ExpressionParser::adopt(Tree& parent, Tree child) const {
  parent.height = std::max(parent.height, child.height + 1);
  check_depth(parent.height);
  parent.expression.operands.push_back(std::move(child.expression));
}

void ExpressionParser::check_depth(size_t depth) const {
  if (depth > kMaxDepth) lexer_.fail_here(fmt::format("the expression is nested more than {} deep", kMaxDepth));
}

}  // namespace weft::influxql
