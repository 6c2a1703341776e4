#include "query/planning/derivation.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "query/expression/parser.hpp"
#include "query/expression/tokens.hpp"
#include "query/planning/blame.hpp"

namespace weft {
namespace {

[[noreturn]] void refuse_taken_name(std::string_view parameter, std::string_view name) {
  fail(Fault::Invalid, "{}: there is a column {} already; give the new one another name", parameter, in_quotes(name));
}

std::vector<std::string_view> column_names(Views views, const SensorSelector& sensors) {
  std::vector<std::string_view> names;
  for (const TableView* view : views) {
    for (const ColumnId column : view->columns_of(view->sensors(sensors))) names.push_back(view->column_name(column));
  }
  std::ranges::sort(names);
  names.erase(std::unique(names.begin(), names.end()), names.end());
  return names;
}

Derivations parse_with(const Query& query, std::vector<std::string_view> names, const Limits& limits) {
  Derivations derivations{.formulas = parse_expressions("derive", query.derived, names, limits)};
  std::map<uint32_t, uint32_t> kept;
  for (const Formula& formula : derivations.formulas) {
    for (const uint32_t position : formula.columns()) kept[position];
  }
  for (const NamedExpression& derived : query.derived) {
    kept[names.size()];
    names.push_back(derived.name);
  }
  for (auto& [position, new_position] : kept) {
    new_position = derivations.names.size();
    derivations.names.emplace_back(names[position]);
  }
  for (Formula& formula : derivations.formulas) formula.renumber([&](uint32_t position) { return kept.at(position); });
  return derivations;
}

}  // namespace

void check_expressions(std::string_view parameter, std::span<const NamedExpression> expressions, const Limits& limits) {
  size_t bytes = 0;
  for (const NamedExpression& each : expressions) bytes += each.expression.size();
  if (expressions.size() > kMaxExpressions || bytes > kMaxExpressionBytes) {
    fail(Fault::TooLarge, "{}: give at most {} expressions, with {} bytes in all", parameter, kMaxExpressions,
         kMaxExpressionBytes);
  }
  for (const auto& [name, expression] : expressions) {
    if (const auto problem = name_problem(name, limits.name_bytes)) {
      fail(Fault::Invalid, "{}: the name {} {}", parameter, in_quotes(name), *problem);
    }
  }
}

std::vector<Formula> parse_expressions(std::string_view parameter, std::span<const NamedExpression> expressions,
                                       std::vector<std::string_view> names, const Limits& limits) {
  check_expressions(parameter, expressions, limits);
  std::vector<Formula> formulas;
  for (const auto& [name, expression] : expressions) {
    if (std::ranges::find(names, name) != names.end()) refuse_taken_name(parameter, name);
    const std::string_view text = expression;
    formulas.push_back(
        blaming(fmt::format("{} {}", parameter, in_quotes(name)), [&] { return parse_formula(text, names); }));
    names.push_back(name);
  }
  return formulas;
}

std::shared_ptr<const Derivations> parse_derivations(const Query& query, Views views, const Resources& resources) {
  for (const NamedExpression& derived : query.derived) {
    const auto has_it = [&](const TableView* view) { return view->find_column(derived.name).has_value(); };
    if (std::ranges::any_of(views, has_it)) refuse_taken_name("derive", derived.name);
  }
  // The selected sensors' columns nearly always do, and to list all the others' takes a look at every sensor.
  try {
    return std::make_shared<Derivations>(
        parse_with(query, column_names(views, query.selectors.sensors), resources.limits));
  } catch (const Error& error) {
    if (error.fault() != Fault::Invalid) throw;
  }
  return std::make_shared<Derivations>(parse_with(query, column_names(views, {}), resources.limits));
}

std::shared_ptr<const Derivations> parse_derivations(const Query& query, const Limits& limits) {
  std::set<std::string> words;
  for (const NamedExpression& derived : query.derived) {
    for (ExpressionTokens tokens(derived.expression); tokens.peek().kind != ExpressionTokens::Kind::End;) {
      words.insert(tokens.take().text);
    }
  }
  for (const NamedExpression& derived : query.derived) words.erase(derived.name);
  return std::make_shared<Derivations>(parse_with(query, {words.begin(), words.end()}, limits));
}

}  // namespace weft
