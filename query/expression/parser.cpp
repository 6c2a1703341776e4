#include "query/expression/parser.hpp"

#include <algorithm>
#include <array>
#include <numbers>
#include <vector>

#include <boost/unordered/unordered_flat_map.hpp>

#include "query/expression/functions.hpp"
#include "query/expression/tokens.hpp"
#include "store/model/error.hpp"
#include "store/model/names.hpp"

namespace weft {
namespace {

using Kind = ExpressionTokens::Kind;
using Token = ExpressionTokens::Token;

/// Loosest first.
enum class Level { Or, And, Not, Comparison, Sum, Product, Sign };

struct Infix {
  std::string_view spelling;
  Operation operation;
  Level level;
};

constexpr auto kInfixes = std::to_array<Infix>({
    {"or", Operation::Or, Level::Or},
    {"and", Operation::And, Level::And},
    {"=", Operation::Equal, Level::Comparison},
    {"==", Operation::Equal, Level::Comparison},
    {"!=", Operation::NotEqual, Level::Comparison},
    {"<>", Operation::NotEqual, Level::Comparison},
    {"<", Operation::Less, Level::Comparison},
    {"<=", Operation::LessOrEqual, Level::Comparison},
    {">", Operation::Greater, Level::Comparison},
    {">=", Operation::GreaterOrEqual, Level::Comparison},
    {"+", Operation::Add, Level::Sum},
    {"-", Operation::Subtract, Level::Sum},
    {"*", Operation::Multiply, Level::Product},
    {"/", Operation::Divide, Level::Product},
    {"%", Operation::Remainder, Level::Product},
});

std::string advice_for_operator(const Token& found) {
  if (found.is("^")) return "; for a power, write pow(x,y)";
  if (found.is("&") || found.is("|")) return "; write and, or";
  if (found.kind == Kind::End || (found.kind == Kind::Symbol && !found.is("("))) return {};
  return "; in a URL, write + as %2B, and put a name with spaces in double quotes";
}

class Parser {
 public:
  Parser(std::string_view text, std::span<const std::string_view> names) : text_(text), tokens_(text), names_(names) {
    for (uint32_t position = 0; position < names.size(); ++position) positions_[names[position]] = position;
  }

  Formula parse() {
    parse_from(Level::Or);
    if (tokens_.peek().kind != Kind::End) fail_after_operand("expected an operator");
    return std::move(formula_);
  }

 private:
  [[noreturn]] void fail_after_operand(std::string_view problem) const {
    tokens_.fail_at(tokens_.peek().start, problem, advice_for_operator(tokens_.peek()));
  }

  /// An operand, and the operators after it that are no looser than `loosest`.
  void parse_from(Level loosest) {
    parse_operand(loosest);
    bool compares = false;
    while (true) {
      const auto infix = std::ranges::find_if(kInfixes, [&](auto& each) { return tokens_.peek().is(each.spelling); });
      if (infix == kInfixes.end() || infix->level < loosest) return;
      const size_t start = tokens_.take().start;
      if (infix->level == Level::Comparison && std::exchange(compares, true)) {
        tokens_.fail_at(start, "a second comparison", "; join the two with and");
      }
      if (tokens_.peek().kind == Kind::Text &&
          (infix->operation == Operation::Equal || infix->operation == Operation::NotEqual)) {
        formula_.push_text_test([wanted = tokens_.take().text](std::string_view text) { return text == wanted; });
        if (infix->operation == Operation::NotEqual) formula_.push(Operation::Not);
        continue;
      }
      parse_from(static_cast<Level>(static_cast<int>(infix->level) + 1));
      formula_.push(infix->operation);
    }
  }

  void parse_nested(const Token& opener, Level loosest) {
    if (++depth_ > kMaxExpressionDepth) {
      tokens_.fail_at(opener.start, fmt::format("more than {} levels of nesting", kMaxExpressionDepth));
    }
    parse_from(loosest);
    --depth_;
  }

  void parse_operand(Level loosest) {
    const Token token = tokens_.take();
    if (token.kind == Kind::Number) {
      formula_.push_constant(token.number);
    } else if (token.is("(")) {
      parse_nested(token, Level::Or);
      if (!tokens_.take_if(")")) fail_after_operand("expected )");
    } else if (token.is("-") || token.is("+")) {
      parse_nested(token, Level::Sign);
      if (token.is("-")) formula_.push(Operation::Negate);
    } else if (token.is("not")) {
      parse_nested(token, std::max(loosest, Level::Not));
      formula_.push(Operation::Not);
    } else if (token.is("true") || token.is("false")) {
      formula_.push_constant(Value::of_bool(token.is("true")));
    } else if (token.kind == Kind::Word && !token.is("and") && !token.is("or") && tokens_.take_if("(")) {
      parse_call(token);
    } else if (token.kind == Kind::QuotedName || (token.kind == Kind::Word && !token.is("and") && !token.is("or"))) {
      formula_.push_column(position_of(token));
    } else {
      tokens_.fail_at(token.start, "expected a number, a name or (", advice_for_operand(token));
    }
  }

  static std::string_view advice_for_operand(const Token& found) {
    if (found.kind == Kind::Text) return "; a name takes double quotes, and text can only follow = or !=";
    return found.is("*") ? "; for a power, write pow(x,y)" : "";
  }

  [[nodiscard]] uint32_t position_of(const Token& name) const {
    if (const auto found = positions_.find(name.text); found != positions_.end()) return found->second;
    std::string advice = suggestion(name.text, names_);
    const auto longer = std::ranges::find_if(names_, [&](std::string_view known) {
      return known.size() > name.text.size() && text_.substr(name.start).starts_with(known);
    });
    if (longer != names_.end()) advice = fmt::format("; did you mean {}, in double quotes?", in_quotes(*longer));
    tokens_.fail_at(name.start, fmt::format("there is no column {}", in_quotes(name.text)), advice);
  }

  void parse_call(const Token& name) {
    if (name.is("pi")) {
      if (!tokens_.take_if(")")) tokens_.fail_at(name.start, "pi() takes no arguments");
      return formula_.push_constant(Value::of_float(std::numbers::pi));
    }
    const std::vector<MathFunction> forms = forms_of(name);
    size_t arguments = 0;
    if (!tokens_.take_if(")")) {
      do {
        parse_nested(name, Level::Or);
        if (++arguments > 1 && forms[0].takes_more) formula_.push(forms[0].operation);
      } while (tokens_.take_if(","));
      if (!tokens_.take_if(")")) fail_after_operand("expected , or )");
    }
    if (forms[0].takes_more && arguments > 1) return;
    std::string counts;
    for (const MathFunction& form : forms) {
      if (operands_of(form.operation) == arguments) return formula_.push(form.operation);
      counts += fmt::format("{}{}", counts.empty() ? "" : " or ", operands_of(form.operation));
    }
    tokens_.fail_at(name.start,
                    fmt::format("{}() takes {}{} argument{}, not {},", forms[0].name, counts,
                                forms[0].takes_more ? " or more" : "", counts == "1" ? "" : "s", arguments));
  }

  /// Never none.
  [[nodiscard]] std::vector<MathFunction> forms_of(const Token& name) const {
    std::vector<MathFunction> forms;
    std::vector<std::string_view> known;
    for (const MathFunction& function : kMathFunctions) {
      if (name.is(function.name)) forms.push_back(function);
      known.push_back(function.name);
    }
    if (!forms.empty()) return forms;
    tokens_.fail_at(name.start, fmt::format("there is no function {}", in_quotes(name.text)),
                    suggestion(name.text, known));
  }

  std::string_view text_;
  ExpressionTokens tokens_;
  std::span<const std::string_view> names_;
  boost::unordered_flat_map<std::string_view, uint32_t> positions_;
  Formula formula_;
  size_t depth_ = 0;
};

}  // namespace

Formula parse_formula(std::string_view text, std::span<const std::string_view> names) {
  if (text.size() > kMaxExpressionBytes) {
    fail(Fault::Invalid, "the expression has {} bytes, and the limit is {}; work it out in several steps", text.size(),
         kMaxExpressionBytes);
  }
  return Parser(text, names).parse();
}

Definition split_definition(std::string_view text) {
  const std::string_view rest = text.substr(std::min(text.find_first_not_of(' '), text.size()));
  Definition definition;
  size_t equals = rest.find('=');
  if (rest.starts_with('"')) {
    ExpressionTokens tokens(rest);
    definition.name = tokens.take().text;
    equals = tokens.peek().is("=") ? tokens.peek().start : std::string_view::npos;
  } else {
    definition.name = rest.substr(0, equals);
    definition.name.erase(definition.name.find_last_not_of(' ') + 1);
    // The = of a comparison, as in a>=1.
    if (definition.name.find_first_of("<>!") != std::string::npos) definition.name.clear();
  }
  if (equals == std::string_view::npos || definition.name.empty()) {
    fail(Fault::Invalid, "{} is not NAME=EXPRESSION, such as watts=volts*amps", in_quotes(text));
  }
  definition.expression = rest.substr(equals + 1);
  return definition;
}

}  // namespace weft
