#include "query/influxql/planning/wildcards.hpp"

#include <set>

#include "query/influxql/planning/functions.hpp"
#include "query/influxql/planning/time_condition.hpp"

namespace weft::influxql {
namespace {

using Kind = Expression::Kind;

/// The type of each field; a tag has none, and comes after a field of its name.
using Names = std::map<std::pair<std::string, bool>, ValueType>;

constexpr size_t kCopiesInPlan = 3;

size_t size_bytes(const Expression& expression) {
  size_t bytes = sizeof(Expression) + expression.text.size();
  for (const Expression& operand : expression.operands) bytes += size_bytes(operand);
  return bytes;
}

bool is_wild(const Expression& expression) { return expression.is(Kind::Wildcard) || expression.is(Kind::Regex); }

bool covers(const Expression& wild, std::string_view name, Role role) {
  return wild.pattern ? wild.pattern->found_in(name) : wild.role == Role::Any || is_field(wild.role) == is_field(role);
}

/// The call whose first argument is no call, or null if `expression` is none.
Expression* innermost_call(Expression& expression) {
  if (!expression.is(Kind::Call) || expression.operands.empty()) return nullptr;
  Expression* inner = innermost_call(expression.operands[0]);
  return inner != nullptr ? inner : &expression;
}

std::set<std::string> tags_read(const SelectPlan& plan) {
  std::set<std::string> keys;
  for (const SelectPlan& subquery : plan.subqueries) keys.insert(subquery.grouping.begin(), subquery.grouping.end());
  for (const Measurement& measurement : plan.measurements) {
    for (std::string& key : measurement.tag_keys()) keys.insert(std::move(key));
  }
  return keys;
}

/// As far as it matters to a wildcard: all that is worked out is a float.
ValueType type_of(const Expression& formula, const SelectPlan& plan, const Names& fields) {
  if (!formula.is(Kind::Input)) return ValueType::Float;
  const Input& input = plan.inputs[formula.slot];
  if (!input.steps.empty() && !keeps_type(input.steps.back().function)) return ValueType::Float;
  if (input.role == Role::Text || input.role == Role::Bools) return ValueType::String;
  const auto field = fields.find({input.name, false});
  return field == fields.end() || input.role == Role::Tag ? ValueType::Null : field->second;
}

Names fields_read(const SelectPlan& plan, const PlanContext& context) {
  Names names;
  const auto add = [&](const std::string& name, ValueType type) {
    ValueType& known = names.try_emplace({name, false}, type).first->second;
    known = std::min(known, type);
  };
  for (const Measurement& measurement : plan.measurements) {
    for (const auto& [name, type] : measurement.fields(context.resources, context.charge)) add(name, type);
  }
  for (const SelectPlan& subquery : plan.subqueries) {
    const Names below = fields_read(subquery, context);
    for (size_t column = 0; column < subquery.formulas.size(); ++column) {
      add(subquery.columns[column + 1], type_of(subquery.formulas[column], subquery, below));
    }
  }
  return names;
}

Names selectable_names(const Statement& statement, const SelectPlan& plan, const PlanContext& context) {
  Names names = fields_read(plan, context);
  if (std::ranges::any_of(statement.dimensions, is_wild)) return names;
  for (const std::string& key : tags_read(plan)) {
    if (!std::ranges::binary_search(plan.grouping, key)) names[{key, true}] = ValueType::Null;
  }
  return names;
}

}  // namespace

std::vector<std::string> grouping_tags(const Statement& statement, const SelectPlan& plan) {
  std::set<std::string> tags;
  for (const Expression& dimension : statement.dimensions) {
    if (is_wild(dimension)) {
      for (const std::string& key : tags_read(plan)) {
        if (covers(dimension, key, Role::Tag)) tags.insert(key);
      }
    } else if (dimension.is(Kind::Name) && !is_time(dimension)) {
      tags.insert(dimension.text);
    } else if (!dimension.is_call("time")) {
      fail(Fault::Invalid, R"(GROUP BY takes an interval and tags, as in GROUP BY time(1m), "room")");
    }
  }
  return {tags.begin(), tags.end()};
}

std::vector<SelectedField> expanded_fields(const Statement& statement, const SelectPlan& plan,
                                           const PlanContext& context) {
  const Limits& limits = context.resources.limits;
  std::optional<Names> names;
  std::vector<SelectedField> fields;
  for (SelectedField field : statement.fields) {
    Expression* const call = innermost_call(field.expression);
    Expression& place = call != nullptr ? call->operands[0] : field.expression;
    if (!is_wild(place)) {
      fields.push_back(std::move(field));
      continue;
    }
    if (!names) names = selectable_names(statement, plan, context);
    const Expression wild = place;
    const std::string stem = field.alias.empty() ? field.expression.text : field.alias;
    for (const auto& [key, type] : *names) {
      const auto& [name, is_tag] = key;
      const Role role = is_tag ? Role::Tag : Role::Field;
      if (!covers(wild, name, role) || (call != nullptr && (is_tag || !wildcard_covers(call->text, type)))) continue;
      place = Expression::of_name(name, role);
      context.charge(kCopiesInPlan * (size_bytes(field.expression) + stem.size()));
      fields.push_back({field.expression, call != nullptr ? fmt::format("{}_{}", stem, name) : ""});
      if (const size_t most = std::min(limits.output_columns, limits.table_columns * 2); fields.size() > most) {
        fail(Fault::TooLarge, "the wildcards cover more than {} columns; name the fields", most);
      }
    }
  }
  return fields;
}

}  // namespace weft::influxql
