#include "query/influxql/planning/select_plan.hpp"

#include <map>

#include "query/influxql/planning/evaluation.hpp"
#include "query/influxql/planning/wildcards.hpp"

namespace weft::influxql {
namespace {

using Kind = Expression::Kind;

std::optional<Interval> interval_of(const Statement& statement, Time now) {
  std::optional<Interval> interval;
  for (const Expression& dimension : statement.dimensions) {
    if (!dimension.is_call("time")) continue;
    const std::vector<Expression>& arguments = dimension.operands;
    if (interval || arguments.empty() || arguments.size() > 2 || !arguments[0].is(Kind::Duration) ||
        arguments[0].number.as_int() <= 0) {
      fail(Fault::Invalid, "GROUP BY takes one time(), with a positive duration and perhaps an offset: time(1h, 15m)");
    }
    const Duration width = arguments[0].number.as_int();
    const Duration offset = arguments.size() == 2 ? constant_time(arguments[1], now, statement.zone) % width : 0;
    interval = {width, Buckets::of_width(width, statement.zone, offset < 0 ? offset + width : offset)};
  }
  return interval;
}

/// The names and outermost calls in `expression`, joined by underscores.
std::string default_name(const Expression& expression) {
  if (expression.is(Kind::Name) || expression.is(Kind::Call)) return expression.text;
  std::string name;
  for (const Expression& operand : expression.operands) {
    const std::string part = default_name(operand);
    name += name.empty() || part.empty() ? part : "_" + part;
  }
  return name;
}

/// An alias is kept as it is. A default name that is taken gains a number: `mean`, `mean_1`.
std::vector<std::string> column_names(std::string time_name, std::span<const SelectedField> fields) {
  std::map<std::string, size_t> uses;
  for (const SelectedField& field : fields) {
    if (!field.alias.empty()) uses[field.alias] = 1;
  }
  std::vector<std::string> names{std::move(time_name)};
  for (const SelectedField& field : fields) {
    std::string name = field.alias;
    if (name.empty()) {
      const std::string stem = name = default_name(field.expression);
      while (uses.contains(name)) name = fmt::format("{}_{}", stem, uses[stem]++);
      uses[name] = 1;
    }
    names.push_back(std::move(name));
  }
  return names;
}

/// Turns selected fields into formulas of inputs.
class Resolver {
 public:
  explicit Resolver(SelectPlan& plan) : plan_(plan) {}

  Expression formula(const Expression& expression) {
    const size_t uses_before = uses_;
    Expression resolved = resolve(expression);
    if (uses_ == uses_before) {
      fail(Fault::Invalid, R"(each column must name a field: write "value", as 'value' is a string)");
    }
    return resolved;
  }

 private:
  Expression resolve(Expression expression) {
    if (expression.is(Kind::Name)) {
      return {.kind = Kind::Input, .cast = expression.cast, .slot = slot_of({expression.text, expression.role})};
    }
    if (expression.is(Kind::Call) && !is_math_call(expression)) {
      return {.kind = Kind::Input, .slot = slot_of(input_of(expression))};
    }
    if (expression.is(Kind::Wildcard) || expression.is(Kind::Regex)) {
      fail(Fault::Invalid, "* and regular expressions are not supported in arithmetic; name the field");
    }
    if (expression.is(Kind::Operation) && expression.op < Operator::Add) {
      fail(Fault::Invalid, "comparisons, AND and OR are not supported in the selected columns, only in WHERE");
    }
    for (Expression& operand : expression.operands) operand = resolve(std::move(operand));
    return expression;
  }

  uint32_t slot_of(Input input) {
    ++uses_;
    std::vector<uint32_t>& slots = slots_by_name_[input.name];
    const auto same = std::ranges::find_if(slots, [&](uint32_t slot) { return plan_.inputs[slot] == input; });
    if (same != slots.end()) return *same;
    if (!input.steps.empty()) {
      ++plan_.calls;
      plan_.transforms |= is_transformation(input.steps.back().function);
    }
    slots.push_back(plan_.inputs.size());
    plan_.inputs.push_back(std::move(input));
    return slots.back();
  }

  [[nodiscard]] Input input_of(const Expression& call) const {
    Step step = step_of(call);
    const Expression& argument = call.operands[0];
    if (argument.is(Kind::Name)) {
      if (argument.cast == ValueType::Int) fail(Fault::Invalid, "::integer is not supported inside {}()", call.text);
      if (plan_.interval && is_transformation(step.function)) {
        fail(Fault::Invalid, R"(with GROUP BY time(), {0}() needs an aggregate, as in {0}(mean("value")))", call.text);
      }
      return {argument.text, argument.role == Role::Any ? Role::Field : argument.role, {std::move(step)}};
    }
    const bool counts_distinct = step.function == Function::Count && argument.is_call("distinct");
    if (!argument.is(Kind::Call) || is_math_call(argument) || (!counts_distinct && !is_transformation(step.function))) {
      fail(Fault::Invalid, R"(the first argument of {0}() must be a field, as in {0}("value"))", call.text);
    }
    Input input = input_of(argument);
    if (counts_distinct) {
      input.steps[0].function = Function::CountDistinct;
      return input;
    }
    if (gives_several(input.steps[0].function)) {
      fail(Fault::Invalid, "{}() of {}() is not supported", call.text, argument.text);
    }
    if (!plan_.interval && !is_transformation(input.steps[0].function)) {
      fail(Fault::Invalid, "{}() of an aggregate needs GROUP BY time()", call.text);
    }
    input.steps.push_back(std::move(step));
    return input;
  }

  SelectPlan& plan_;
  std::map<std::string, std::vector<uint32_t>> slots_by_name_;
  size_t uses_ = 0;
};

void check_combination(const SelectPlan& plan) {
  if (plan.calls == 0 && !plan.inputs.empty()) {
    if (plan.interval) fail(Fault::Invalid, R"(GROUP BY time() needs an aggregate, such as mean("value"))");
    if (plan.fill.kind == Filling::Kind::Linear) fail(Fault::Invalid, "fill(linear) needs an aggregate");
  }
  for (const Input& input : plan.inputs) {
    if (input.steps.empty()) continue;
    const Function outermost = input.steps.back().function;
    if (gives_several(outermost) && plan.calls > 1) {
      fail(Fault::Invalid, "distinct(), top() and bottom() cannot be combined with other functions");
    }
    if (plan.calls < plan.inputs.size() && (plan.calls > 1 || !is_selector(outermost))) {
      fail(Fault::Invalid,
           "plain fields and tags can be selected beside one selector, such as last(), but not beside "
           "aggregates or several functions");
    }
  }
}

}  // namespace

SelectPlan plan_select(const Statement& statement, std::span<const Measurement> measurements,
                       const Resources& resources, const Charge& charge) {
  SelectPlan plan{.grouping = grouping_tags(statement, measurements),
                  .interval = interval_of(statement, resources.now),
                  .condition = split_condition(statement, resources.now),
                  .fill = statement.fill,
                  .descending = statement.descending,
                  .rows = statement.rows,
                  .series = statement.series};
  if (plan.interval && plan.condition.times.last == kMaxTime) plan.condition.times.last = resources.now;
  if (std::ranges::all_of(statement.fields, is_time, &SelectedField::expression)) {
    fail(Fault::Invalid, "select at least one field besides time");
  }

  std::string time_name = "time";
  std::vector<SelectedField> fields;
  for (const SelectedField& field : expanded_fields(statement, measurements, resources, charge)) {
    if (is_time(field.expression)) {
      if (!field.alias.empty()) time_name = field.alias;
      continue;
    }
    fields.push_back(field);
    if (field.expression.is_call("top") || field.expression.is_call("bottom")) {
      for (const std::string& tag : step_of(field.expression).tags) {
        fields.push_back({Expression::of_name(tag, Role::Tag)});
      }
    }
  }
  plan.columns = column_names(std::move(time_name), fields);
  Resolver resolver(plan);
  for (const SelectedField& field : fields) plan.formulas.push_back(resolver.formula(field.expression));
  check_combination(plan);
  return plan;
}

}  // namespace weft::influxql
