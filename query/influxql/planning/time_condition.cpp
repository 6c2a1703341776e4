#include "query/influxql/planning/time_condition.hpp"

#include <optional>

#include "query/influxql/planning/formulas.hpp"
#include "store/model/ascii.hpp"
#include "store/model/error.hpp"
#include "store/model/time_grammar.hpp"

namespace weft::influxql {
namespace {

using Kind = Expression::Kind;

Value time_arithmetic(const Expression& expression, Time now, const cctz::time_zone& zone) {
  if (expression.is(Kind::Number) || expression.is(Kind::Duration)) return expression.number;
  if (expression.is(Kind::String)) return Value::of_int(parse_time(expression.text, {.now = now, .zone = zone}));
  if (expression.is_call("now") && expression.operands.empty()) return Value::of_int(now);
  if (!expression.is(Kind::Operation) || !is_arithmetic(expression.op)) return {};
  return apply(expression.op, time_arithmetic(expression.operands[0], now, zone),
               time_arithmetic(expression.operands[1], now, zone));
}

class Splitter {
 public:
  Splitter(Time now, const cctz::time_zone& zone) : now_(now), zone_(zone) {}

  /// What is left of `expression` without its bounds on time.
  std::optional<Expression> without_time(const Expression& expression) {
    if (expression.is(Operation::And) || expression.is(Operation::Or)) return list_without_time(expression);
    if (expression.is(Kind::Number) && expression.number.type == ValueType::Bool) return expression;
    if (!expression.is(Kind::Operation) || is_arithmetic(expression.op)) {
      fail(Fault::Invalid, "WHERE takes comparisons, such as \"room\" = 'lab', joined by AND and OR");
    }
    const bool time_first = is_time(expression.operands[0]);
    if (!time_first && !is_time(expression.operands[1])) return expression;
    bound(expression.op, time_first, constant_time(expression.operands[time_first ? 1 : 0], now_, zone_));
    return std::nullopt;
  }

  [[nodiscard]] TimeRange times() const { return times_; }

 private:
  std::optional<Expression> list_without_time(const Expression& list) {
    Expression rest{.kind = Kind::Operation, .op = list.op};
    size_t timed_operands = 0;
    for (const Expression& operand : list.operands) {
      const size_t bounds_before = bounds_;
      if (auto kept = without_time(operand)) rest.operands.push_back(std::move(*kept));
      if (bounds_ != bounds_before) ++timed_operands;
    }
    if (list.op == Operation::Or && timed_operands > 1) {
      fail(Fault::Invalid, "OR between time ranges is not supported; send one statement for each");
    }
    if (rest.operands.empty()) return std::nullopt;
    return rest.operands.size() == 1 ? std::move(rest.operands[0]) : std::move(rest);
  }

  void bound(Operation op, bool time_first, Time time) {
    TimeRange range{time, time};
    const bool strict = op == Operation::Less || op == Operation::Greater;
    if (op == Operation::NotEqual) fail(Fault::Invalid, "time != is not supported; use =, <, <=, > or >=");
    if (op != Operation::Equal) {
      const bool upper = (op == Operation::Less || op == Operation::LessOrEqual) == time_first;
      range = upper ? TimeRange{.last = shifted(time, strict ? -1 : 0)} : TimeRange{.first = shifted(time, strict)};
    }
    times_ = times_.intersection(range);
    ++bounds_;
  }

  Time now_;
  cctz::time_zone zone_;
  TimeRange times_;
  size_t bounds_ = 0;
};

void add_terms(Expression expression, std::vector<Expression>& terms) {
  if (!expression.is(Operation::And)) return terms.push_back(std::move(expression));
  for (Expression& operand : expression.operands) add_terms(std::move(operand), terms);
}

}  // namespace

Condition split_condition(const Statement& statement, Time now) {
  Condition condition;
  if (!statement.condition) return condition;
  Splitter splitter(now, statement.zone);
  if (auto rest = splitter.without_time(*statement.condition)) add_terms(std::move(*rest), condition.terms);
  condition.times = splitter.times();
  return condition;
}

Time constant_time(const Expression& expression, Time now, const cctz::time_zone& zone) {
  const Value time = cast_to(ValueType::Int, time_arithmetic(expression, now, zone));
  if (time.type != ValueType::Int) {
    fail(Fault::Invalid,
         "expected a time from 1678 to 2261, such as now() - 1h, 1717243200000ms or '2024-06-01T12:00:00Z' in single "
         "quotes");
  }
  return time.as_int();
}

bool is_time(const Expression& expression) {
  return expression.is(Kind::Name) && expression.role == Role::Any && lower_case(expression.text) == "time";
}

}  // namespace weft::influxql
