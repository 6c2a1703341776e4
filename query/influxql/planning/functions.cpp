#include "query/influxql/planning/functions.hpp"

#include <array>

#include "query/influxql/planning/formulas.hpp"
#include "store/model/error.hpp"
#include "store/model/names.hpp"

namespace weft::influxql {
namespace {

using Kind = Expression::Kind;

/// What follows the field.
enum class Argument { None, Percentage, Window, TagsAndCount, OptionalUnit };

struct Signature {
  std::string_view name;
  Function function;
  Argument argument = Argument::None;
  ValueType widest_type = ValueType::Uint;  ///< That a wildcard covers: numbers, then bools, then strings.
};

constexpr auto kSignatures = std::to_array<Signature>({
    {"count", Function::Count, Argument::None, ValueType::String},
    {"sum", Function::Sum},
    {"mean", Function::Mean},
    {"median", Function::Median},
    {"mode", Function::Mode, Argument::None, ValueType::String},
    {"spread", Function::Spread},
    {"stddev", Function::Stddev},
    {"distinct", Function::Distinct, Argument::None, ValueType::String},
    {"first", Function::First, Argument::None, ValueType::String},
    {"last", Function::Last, Argument::None, ValueType::String},
    {"min", Function::Min, Argument::None, ValueType::Bool},
    {"max", Function::Max, Argument::None, ValueType::Bool},
    {"percentile", Function::Percentile, Argument::Percentage},
    {"top", Function::Top, Argument::TagsAndCount},
    {"bottom", Function::Bottom, Argument::TagsAndCount},
    {"integral", Function::Integral, Argument::OptionalUnit},
    {"derivative", Function::Derivative, Argument::OptionalUnit},
    {"non_negative_derivative", Function::NonNegativeDerivative, Argument::OptionalUnit},
    {"difference", Function::Difference},
    {"non_negative_difference", Function::NonNegativeDifference},
    {"moving_average", Function::MovingAverage, Argument::Window},
    {"elapsed", Function::Elapsed, Argument::OptionalUnit, ValueType::String},
    {"cumulative_sum", Function::CumulativeSum},
});

const Signature& signature_of(std::string_view name) {
  const auto signature = std::ranges::find(kSignatures, name, &Signature::name);
  if (signature != kSignatures.end()) return *signature;
  std::array<std::string_view, kSignatures.size()> names;
  std::ranges::transform(kSignatures, names.begin(), &Signature::name);
  fail(Fault::Invalid, "the function {} is not supported{}", in_quotes(name), suggestion(name, names));
}

bool is_integer_from(int64_t least, Kind kind, const Expression& argument) {
  return argument.is(kind) && argument.number.type == ValueType::Int && argument.number.as_int() >= least;
}

}  // namespace

std::string_view name_of(Function function) {
  return std::ranges::find(kSignatures, function, &Signature::function)->name;
}

Step step_of(const Expression& call) {
  const Signature& signature = signature_of(call.text);
  const std::vector<Expression>& arguments = call.operands;
  const auto check = [&](bool fits, std::string_view takes, std::string_view example) {
    if (!fits) fail(Fault::Invalid, R"({0}() takes {1}, as in {0}("value"{2}))", call.text, takes, example);
  };
  Step step{signature.function, arguments.size() > 1 ? arguments.back().number : Value{}};
  switch (signature.argument) {
    case Argument::None:
      check(arguments.size() == 1, "one field", "");
      break;
    case Argument::Percentage:
      check(arguments.size() == 2 && arguments[1].is(Kind::Number) && is_numeric(step.argument),
            "a field and a percentage", ", 95");
      break;
    case Argument::Window:
      check(arguments.size() == 2 && is_integer_from(2, Kind::Number, arguments[1]), "a field and a count above 1",
            ", 10");
      break;
    case Argument::OptionalUnit:
      check(arguments.size() == 1 || (arguments.size() == 2 && is_integer_from(1, Kind::Duration, arguments[1])),
            "a field and perhaps a positive duration", ", 1s");
      break;
    case Argument::TagsAndCount:
      check(arguments.size() >= 2 && is_integer_from(1, Kind::Number, arguments.back()) &&
                std::all_of(arguments.begin(), arguments.end() - 1, [](auto& each) { return each.is(Kind::Name); }),
            "a field, perhaps tags, and a count above 0", ", 3");
      for (size_t place = 1; place + 1 < arguments.size(); ++place) step.tags.push_back(arguments[place].text);
      break;
  }
  return step;
}

bool wildcard_covers(std::string_view function, ValueType type) {
  const auto signature = std::ranges::find(kSignatures, function, &Signature::name);
  return type != ValueType::Null && type <= (signature == kSignatures.end() ? ValueType::Uint : signature->widest_type);
}

}  // namespace weft::influxql
