#include "query/request/selectors.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <ranges>
#include <set>

#include "query/request/column_order.hpp"
#include "query/request/parameter_values.hpp"
#include "store/model/time_reading.hpp"

namespace weft {
namespace {

/// Of filters, and of words to search for. Each is tried on every reading or sensor, with no pause to stop in.
constexpr size_t kMostConditions = 256;
constexpr std::string_view kTagPrefix = "tag.";
constexpr std::string_view kWholeFamily = ":*";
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

std::optional<std::string_view> family_in_pattern(std::string_view column) {
  if (!column.ends_with(kWholeFamily) || column.find(':') != column.size() - kWholeFamily.size()) return std::nullopt;
  return column.substr(0, column.size() - kWholeFamily.size());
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

void confine(SensorSelector& sensors, const std::string& allowed) {
  const auto refuse = [&](std::string_view name) {
    fail(Fault::Forbidden, "{} is outside this token's sensors, which start with {}", in_quotes(name),
         in_quotes(allowed));
  };
  for (const std::string& id : sensors.ids) {
    if (!id.starts_with(allowed)) refuse(id);
  }
  if (allowed.starts_with(sensors.prefix)) sensors.prefix = allowed;
  if (!sensors.prefix.starts_with(allowed)) refuse(sensors.prefix);
}

[[noreturn]] void refuse_unknown(std::string_view parameter, std::string_view kind, std::string_view name,
                                 std::span<const std::string> known) {
  const std::vector<std::string_view> names(known.begin(), known.end());
  fail(Fault::Invalid, "{}: the table has no {} {}{}", parameter, kind, in_quotes(name), suggestion(name, names));
}

void check_family(const TableView& view, std::string_view family) {
  std::vector<std::string> families;
  for (const auto& declared : view.settings().families) families.push_back(declared.first);
  for (const ColumnId column : view.columns()) families.emplace_back(family_of(view.column_name(column)));
  if (std::ranges::find(families, family) == families.end()) refuse_unknown("column", "family", family, families);
}

bool in_slice(const Selectors& selectors, const TableSettings& settings, std::string_view column) {
  return !(selectors.column_from && column_precedes(settings, column, *selectors.column_from)) &&
         !(selectors.column_to && column_precedes(settings, *selectors.column_to, column));
}

std::vector<ColumnId> select_columns(const Selectors& selectors, const TableView& view,
                                     std::span<const SensorId> sensors) {
  std::vector<ColumnId> present;
  if (selectors.columns.empty() || std::ranges::any_of(selectors.columns, [](const std::string& name) {
        return family_in_pattern(name).has_value();
      })) {
    present = sorted_columns(view, view.columns_of(sensors));
  }
  std::vector<ColumnId> chosen;
  std::set<ColumnId> seen;
  const auto choose = [&](ColumnId column) {
    if (seen.insert(column).second && in_slice(selectors, view.settings(), view.column_name(column)))
      chosen.push_back(column);
  };
  if (selectors.columns.empty()) std::ranges::for_each(present, choose);
  for (const std::string& name : selectors.columns) {
    if (const auto family = family_in_pattern(name)) {
      const auto is_in_family = [&](ColumnId column) { return family_of(view.column_name(column)) == *family; };
      if (std::ranges::none_of(present, is_in_family)) check_family(view, *family);
      std::ranges::for_each(present | std::views::filter(is_in_family), choose);
    } else {
      choose(find_column(view, "column", name));
    }
  }
  return chosen;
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

Selectors::Selectors(const QueryRequest& request, Time now) {
  const Parameters& parameters = request.parameters;
  table = {std::string(parameters.one("namespace").value_or(kDefaultNamespace)),
           std::string(parameters.one("table").value_or(kDefaultTable))};

  sensors.ids = parameters.all("sensor");
  sensors.prefix = parameters.one("prefix").value_or("");
  confine(sensors, request.sensor_prefix);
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

  const auto zone = parameters.one("tz");
  clock = {now, parsed(parameters, "precision", parse_precision).value_or(std::nullopt),
           zone ? parse_zone(*zone) : cctz::utc_time_zone()};
  times.first = parse_bound(parameters, "from", kMinTime, clock).value_or(kMinTime);
  if (const auto to = parse_bound(parameters, "to", kMaxTime, clock)) {
    times = *to == kMinTime ? TimeRange::none() : TimeRange{times.first, *to - 1};
  }
}

Plan Selectors::select(const TableView& view) const {
  for (const Attribute& attribute : sensors.attributes) check_attribute(view, "tag", attribute.name);
  Plan plan{.selection = {view.sensors(sensors), {}, times}};
  if (!words.empty()) std::erase_if(plan.selection.sensors, [&](SensorId id) { return !finds(view.sensor_name(id)); });

  std::vector<ColumnId>& read = plan.selection.columns;
  read = select_columns(*this, view, plan.selection.sensors);
  plan.shown_columns = read.size();
  for (const Condition& condition : conditions) {
    const ColumnId column = find_column(view, "filter", condition.column);
    Filter& filter = plan.filters.emplace_back(condition.filter);
    filter.column = std::ranges::find(read, column) - read.begin();
    if (filter.column == read.size()) read.push_back(column);
  }
  return plan;
}

bool Selectors::includes_column(const TableSettings& settings, std::string_view column) const {
  const auto names = [&](const std::string& name) {
    return name == column || family_in_pattern(name) == family_of(column);
  };
  return (columns.empty() || std::ranges::any_of(columns, names)) && in_slice(*this, settings, column);
}

bool Selectors::finds(std::string_view sensor) const {
  const auto lowered = [](unsigned char byte) { return std::tolower(byte); };
  return std::ranges::all_of(
      words, [&](const std::string& word) { return !std::ranges::search(sensor, word, {}, lowered, lowered).empty(); });
}

ColumnId find_column(const TableView& view, std::string_view parameter, std::string_view name) {
  if (const std::optional<ColumnId> found = view.find_column(name)) return *found;
  std::vector<std::string> known;
  for (const ColumnId column : view.columns()) known.emplace_back(view.column_name(column));
  refuse_unknown(parameter, "column", name, known);
}

void check_attribute(const TableView& view, std::string_view parameter, std::string_view attribute) {
  const std::vector<std::string> known = view.attribute_names();
  if (!std::ranges::binary_search(known, attribute)) refuse_unknown(parameter, "attribute", attribute, known);
}

}  // namespace weft
