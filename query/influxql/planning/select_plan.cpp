#include "query/influxql/planning/select_plan.hpp"

#include <map>
#include <set>

#include "query/influxql/planning/formulas.hpp"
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
    if (expression.is(Kind::Call) && !math_operation(expression)) {
      return {.kind = Kind::Input, .slot = slot_of(input_of(expression))};
    }
    if (expression.is(Kind::Wildcard) || expression.is(Kind::Regex)) {
      fail(Fault::Invalid, "* and regular expressions are not supported in arithmetic; name the field");
    }
    if (expression.is(Kind::Operation) && !is_arithmetic(expression.op)) {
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
      if (plan_.interval && !plan_.interval->is_inherited && is_transformation(step.function)) {
        fail(Fault::Invalid, R"(with GROUP BY time(), {0}() needs an aggregate, as in {0}(mean("value")))", call.text);
      }
      return {argument.text, argument.role == Role::Any ? Role::Field : argument.role, {std::move(step)}};
    }
    const bool counts_distinct = step.function == Function::Count && argument.is_call("distinct");
    if (!argument.is(Kind::Call) || math_operation(argument) ||
        (!counts_distinct && !is_transformation(step.function))) {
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
    if (plan.interval && !plan.interval->is_inherited) {
      fail(Fault::Invalid, R"(GROUP BY time() needs an aggregate, such as mean("value"))");
    }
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

/// The times and the tags pass in only when a subquery is run.
void inherit(SelectPlan& plan, const SelectPlan& outer, std::optional<bool> descending) {
  if (descending.value_or(outer.descending) != outer.descending) {
    fail(Fault::Invalid, "subqueries must be ordered in the same direction as the query itself");
  }
  plan.descending = outer.descending;
  if (outer.interval && !plan.interval) plan.interval = {outer.interval->width, outer.interval->buckets, true};
  if (plan.fill.kind == Filling::Kind::Null) plan.fill.kind = Filling::Kind::None;
}

/// The outermost statement's times, and as many buckets before as its transformations could use.
TimeRange readable_times(const SelectPlan& plan, Time now) {
  int64_t buckets = 0;
  for (const Input& input : plan.inputs) {
    for (const Step& step : input.steps) {
      if (step.function == Function::MovingAverage) buckets = std::max(buckets, step.argument.as_int());
      if (loses_first_point(step.function)) buckets = std::max<int64_t>(buckets, 1);
    }
  }
  return plan.begun_earlier(plan.times_within({}, now), buckets);
}

void limit_reads(std::vector<SelectPlan>& subqueries, TimeRange readable) {
  for (SelectPlan& subquery : subqueries) {
    subquery.readable = readable;
    limit_reads(subquery.subqueries, readable);
  }
}

void add_sources(SelectPlan& plan, const Statement& statement, const PlanContext& context) {
  if (statement.subqueries.empty() && context.measurements_of) plan.measurements = context.measurements_of(statement);
  for (const Measurement& measurement : plan.measurements) plan.names.push_back(measurement.name());
  std::set<std::string> names;
  for (const Statement& subquery : statement.subqueries) {
    const SelectPlan& planned = plan.subqueries.emplace_back(plan_select(subquery, context, &plan));
    names.insert(planned.names.begin(), planned.names.end());
  }
  plan.names.insert(plan.names.end(), names.begin(), names.end());
}

}  // namespace

TimeRange SelectPlan::begun_earlier(TimeRange times, int64_t buckets) const {
  const auto reach =
      static_cast<Duration>(std::min<Int128>(Int128{buckets} * (interval ? interval->width : 0), kMaxTime));
  return descending ? TimeRange{times.first, shifted(times.last, reach)}
                    : TimeRange{shifted(times.first, -reach), times.last};
}

SelectPlan plan_select(const Statement& statement, const PlanContext& context, const SelectPlan* outer) {
  SelectPlan plan{.interval = interval_of(statement, context.resources.now),
                  .condition = split_condition(statement, context.resources.now),
                  .fill = statement.fill,
                  .descending = statement.descending.value_or(false),
                  .rows = statement.rows,
                  .series = statement.series};
  if (outer != nullptr) inherit(plan, *outer, statement.descending);
  add_sources(plan, statement, context);
  plan.grouping = grouping_tags(statement, plan);
  if (std::ranges::all_of(statement.fields, is_time, &SelectedField::expression)) {
    fail(Fault::Invalid, "select at least one field besides time");
  }

  std::string time_name = "time";
  std::vector<SelectedField> fields;
  for (const SelectedField& field : expanded_fields(statement, plan, context)) {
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
  if (outer == nullptr) limit_reads(plan.subqueries, readable_times(plan, context.resources.now));
  return plan;
}

}  // namespace weft::influxql
