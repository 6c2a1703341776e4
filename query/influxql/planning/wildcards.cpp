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

Names selectable_names(const Statement& statement, std::span<const Measurement> measurements,
                       const Resources& resources, const Charge& charge) {
  const bool groups_by_all = std::ranges::any_of(statement.dimensions, is_wild);
  const std::vector<std::string> grouped = grouping_tags(statement, measurements);
  Names names;
  for (const Measurement& measurement : measurements) {
    for (const auto& [name, type] : measurement.fields(resources, charge)) {
      ValueType& known = names.try_emplace({name, false}, type).first->second;
      known = std::min(known, type);
    }
    if (groups_by_all) continue;
    for (const std::string& key : measurement.tag_keys()) {
      if (!std::ranges::binary_search(grouped, key)) names[{key, true}] = ValueType::Null;
    }
  }
  return names;
}

}  // namespace

std::vector<std::string> grouping_tags(const Statement& statement, std::span<const Measurement> measurements) {
  std::set<std::string> tags;
  for (const Expression& dimension : statement.dimensions) {
    if (is_wild(dimension)) {
      for (const Measurement& measurement : measurements) {
        for (const std::string& key : measurement.tag_keys()) {
          if (covers(dimension, key, Role::Tag)) tags.insert(key);
        }
      }
    } else if (dimension.is(Kind::Name) && !is_time(dimension)) {
      tags.insert(dimension.text);
    } else if (!dimension.is_call("time")) {
      fail(Fault::Invalid, R"(GROUP BY takes an interval and tags, as in GROUP BY time(1m), "room")");
    }
  }
  return {tags.begin(), tags.end()};
}

std::vector<SelectedField> expanded_fields(const Statement& statement, std::span<const Measurement> measurements,
                                           const Resources& resources, const Charge& charge) {
  std::optional<Names> names;
  std::vector<SelectedField> fields;
  for (SelectedField field : statement.fields) {
    Expression* const call = innermost_call(field.expression);
    Expression& place = call != nullptr ? call->operands[0] : field.expression;
    if (!is_wild(place)) {
      fields.push_back(std::move(field));
      continue;
    }
    if (!names) names = selectable_names(statement, measurements, resources, charge);
    const Expression wild = place;
    const std::string stem = field.alias.empty() ? field.expression.text : field.alias;
    for (const auto& [key, type] : *names) {
      const auto& [name, is_tag] = key;
      const Role role = is_tag ? Role::Tag : Role::Field;
      if (!covers(wild, name, role) || (call != nullptr && (is_tag || !wildcard_covers(call->text, type)))) continue;
      place = Expression::of_name(name, role);
      charge(kCopiesInPlan * (size_bytes(field.expression) + stem.size()));
      fields.push_back({field.expression, call != nullptr ? fmt::format("{}_{}", stem, name) : ""});
      if (const size_t most = std::min(resources.limits.output_columns, resources.limits.table_columns * 2);
          fields.size() > most) {
        fail(Fault::TooLarge, "the wildcards cover more than {} columns; name the fields", most);
      }
    }
  }
  return fields;
}

}  // namespace weft::influxql
