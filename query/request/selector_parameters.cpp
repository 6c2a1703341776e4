#include "query/request/selector_parameters.hpp"

#include <algorithm>
#include <array>
#include <ranges>

#include "query/request/parameter_values.hpp"
#include "store/model/time_reading.hpp"

namespace weft {
namespace {

/// Of filters, and of words to search for. Each is tried on every reading or sensor, with no pause to stop in.
constexpr size_t kMostConditions = 256;
constexpr std::string_view kTagPrefix = "tag.";
constexpr std::string_view kOperatorBytes = "=!<>";
constexpr std::array<std::pair<std::string_view, Comparison>, 7> kOperators{{{"!=", Comparison::NotEqual},
                                                                             {"<=", Comparison::LessOrEqual},
                                                                             {">=", Comparison::GreaterOrEqual},
                                                                             {"==", Comparison::Equal},
                                                                             {"=", Comparison::Equal},
                                                                             {"<", Comparison::Less},
                                                                             {">", Comparison::Greater}}};

std::string_view trimmed(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(' '), text.size()));
  return text.substr(0, text.find_last_not_of(' ') + 1);
}

std::optional<std::string_view> unquoted(std::string_view text) {
  if (text.size() < 2 || text.front() != text.back() || (text.front() != '"' && text.front() != '\'')) {
    return std::nullopt;
  }
  return text.substr(1, text.size() - 2);
}

std::string parse_column(std::string_view name) {
  if (name.empty()) fail(Fault::Invalid, "a column's name is empty; give one, or leave the parameter out");
  return family_in_pattern(name) ? std::string(name) : canonical_column(name);
}

/// Nothing if the bound is absent, or lies past the `open_end` of time, as in `to=9999-12-31`.
std::optional<Time> parse_bound(const Parameters& parameters, std::string_view name, Time open_end,
                                const TimeContext& clock) {
  if (const auto text = parameters.one(name)) {
    const TimeReading reading = read_time(*text, clock);
    if (reading.problem == TimeProblem::OutOfRange && reading.time == open_end) return std::nullopt;
  }
  return parsed(parameters, name, [&](std::string_view text) { return parse_time(text, clock); });
}

}  // namespace

Condition parse_condition(std::string_view text) {
  const size_t closing_quote = text.starts_with('"') ? text.find('"', 1) : 0;
  const size_t at = std::min(text.find_first_of(kOperatorBytes, closing_quote), text.size());
  const auto* const sign =
      std::ranges::find_if(kOperators, [&](auto each) { return text.substr(at).starts_with(each.first); });
  const std::string_view name = trimmed(text.substr(0, at));
  const std::string_view column = unquoted(name).value_or(name);
  const std::string_view value = sign == kOperators.end() ? "" : trimmed(text.substr(at + sign->first.size()));
  if (column.empty() || value.empty() || kOperatorBytes.find(value.front()) != std::string_view::npos) {
    fail(Fault::Invalid,
         "filter {} is not a column, one of = != < <= > >=, and a value, as in temperature>30 or state=\"\"",
         in_quotes(text));
  }
  Condition condition{canonical_column(column), {.comparison = sign->second}};
  if (const auto quoted = unquoted(value)) {
    condition.filter.text = *quoted;
  } else {
    condition.filter.text = value;
    condition.filter.number = value == "true" || value == "false" ? Value::of_bool(value == "true") : number_in(value);
  }
  return condition;
}

void refuse_empty_prefix(const Parameters& parameters) {
  if (parameters.one("prefix") != "") return;
  fail(Fault::Invalid, "an empty prefix matches every sensor; give the start of an id, or leave prefix= out");
}

TimeContext requested_clock(const Parameters& parameters, Time now) {
  const auto zone = parameters.one("tz");
  return {now, parsed(parameters, "precision", parse_precision).value_or(std::nullopt),
          zone ? parse_zone(*zone) : cctz::utc_time_zone()};
}

Selectors requested_selectors(const QueryRequest& request, const TimeContext& clock) {
  const Parameters& parameters = request.parameters;
  Selectors selectors;
  auto& [table, sensors, words, columns, column_from, column_to, times, conditions] = selectors;
  table = {std::string(parameters.one("namespace").value_or(kDefaultNamespace)),
           std::string(parameters.one("table").value_or(kDefaultTable))};

  sensors.ids = parameters.all("sensor");
  sensors.prefix = parameters.one("prefix").value_or("");
  if (request.confine) request.confine(sensors);
  for (const auto& [name, value] : parameters.entries()) {
    if (name.starts_with(kTagPrefix)) sensors.attributes.push_back({name.substr(kTagPrefix.size()), value});
  }
  for (const auto word : std::views::split(parameters.one("search").value_or(""), ' ')) {
    if (!word.empty()) words.emplace_back(word.begin(), word.end());
    if (words.size() > kMostConditions) fail(Fault::TooLarge, "search has more than {} words", kMostConditions);
  }

  for (const std::string& name : parameters.all("column")) columns.push_back(parse_column(name));
  column_from = parsed(parameters, "column_from", parse_column);
  column_to = parsed(parameters, "column_to", parse_column);
  for (const std::string& text : parameters.all("filter")) conditions.push_back(parse_condition(text));
  if (conditions.size() > kMostConditions) fail(Fault::TooLarge, "give at most {} filters", kMostConditions);

  times.first = parse_bound(parameters, "from", kMinTime, clock).value_or(kMinTime);
  if (const auto to = parse_bound(parameters, "to", kMaxTime, clock)) {
    times = *to == kMinTime ? TimeRange::none() : TimeRange{times.first, *to - 1};
  }
  return selectors;
}

}  // namespace weft
