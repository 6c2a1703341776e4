#include "query/result/bucket_parameters.hpp"

#include <algorithm>
#include <array>
#include <map>

#include "query/request/parameter_values.hpp"
#include "store/model/positions.hpp"

namespace weft {
namespace {

constexpr int64_t kMaxCalendarUnits = 100'000;
constexpr std::array<std::pair<std::string_view, Fill::Kind>, 4> kFills{{{"none", Fill::Kind::None},
                                                                         {"null", Fill::Kind::Null},
                                                                         {"previous", Fill::Kind::Previous},
                                                                         {"linear", Fill::Kind::Linear}}};

Buckets parse_every(std::string_view text, const cctz::time_zone& zone) {
  const size_t digits = std::min(text.find_first_not_of("0123456789"), text.size());
  const std::string_view unit = text.substr(digits);
  if (digits > 0 && (unit == "d" || unit == "w" || unit == "mo" || unit == "y")) {
    const auto count = static_cast<int64_t>(std::min<uint64_t>(parse_count(text.substr(0, digits)), kMaxCalendarUnits));
    if (unit == "d" || unit == "w") return Buckets::of_days(unit == "w" ? count * 7 : count, zone);
    return Buckets::of_months(unit == "y" ? count * 12 : count, zone);
  }
  if (const auto word = text.substr(std::min(text.find_first_not_of("0123456789."), text.size()));
      word.starts_with("mo") || word.starts_with('y')) {
    fail(Fault::Invalid, "{} is not a whole number of months or years, as in 3mo or 1y", in_quotes(text));
  }
  const Duration width = parse_duration(text);
  if (width == 0) fail(Fault::Invalid, "a bucket cannot be {} wide; give a width such as 1m", in_quotes(text));
  return Buckets::of_width(width, zone);
}

Fill parse_fill(std::string_view text) {
  for (const auto& [name, kind] : kFills) {
    if (text == name) return {kind};
  }
  const Value number = number_in(text);
  if (number.is_null()) fail(Fault::Invalid, "{} is not none, null, previous, linear or a number", in_quotes(text));
  // As in JSON and CSV, a whole number is a float where one holds it exactly.
  return {Fill::Kind::Number, std::abs(number.to_double()) < 0x1p53 ? Value::of_float(number.to_double()) : number};
}

void add_outputs(Result& result, std::vector<std::string> names) {
  std::vector<Aggregate> aggregates;
  for (auto name = names.begin(); name != names.end(); ++name) {
    aggregates.push_back(aggregate_named(*name));
    if (std::find(names.begin(), name, *name) != name) fail(Fault::Invalid, "agg={} is given twice", *name);
  }
  const std::vector<std::string> columns = std::exchange(result.heading.columns, {});
  result.check_width(columns.size() * names.size());
  for (uint32_t column = 0; column < columns.size(); ++column) {
    for (size_t each = 0; each < names.size(); ++each) {
      result.plan.aggregation->outputs.push_back({column, aggregates[each]});
      result.heading.columns.push_back(names.size() == 1 ? columns[column] : columns[column] + '.' + names[each]);
    }
  }
}

/// Sensors that lack the attribute make up the group with the empty name.
void group_by(Result& result, std::string_view by) {
  const std::vector<SensorId>& sensors = result.plan.selection.sensors;
  std::vector<uint32_t>& groups = result.plan.aggregation->groups;
  if (by == "none") {
    groups.assign(sensors.size(), 0);
    result.groups.resize(sensors.empty() ? 0 : 1);
    return;
  }
  check_attribute(*result.view, "by", by);
  std::map<std::string, uint32_t> numbers;
  std::vector<const uint32_t*> number_of;
  for (const SensorId sensor : sensors) {
    std::vector<Attribute> attributes = result.view->attributes(sensor);
    const auto found = std::ranges::find(attributes, by, &Attribute::name);
    number_of.push_back(&numbers[found == attributes.end() ? std::string() : std::move(found->value)]);
  }
  for (auto& [name, number] : numbers) {
    number = result.groups.size();
    result.groups.push_back(name);
  }
  for (const uint32_t* number : number_of) groups.push_back(*number);
}

/// A fill makes rows out of nothing, but not for sensors that measure something else altogether.
void drop_unrelated_sensors(Result& result) {
  if (!result.selectors.sensors.ids.empty()) return;
  const Positions<ColumnId> shown(std::span(result.plan.selection.columns).first(result.plan.shown_columns));
  std::erase_if(result.plan.selection.sensors, [&](SensorId sensor) {
    return std::ranges::none_of(result.view->columns_of({&sensor, 1}),
                                [&](ColumnId column) { return shown.of(column) != kNoPosition; });
  });
}

}  // namespace

void apply_bucket_parameters(const Parameters& parameters, Result& result) {
  Plan& plan = result.plan;
  plan.fill = parsed(parameters, "fill", parse_fill).value_or(Fill{});
  plan.fill.limit = parsed(parameters, "fill_limit", parse_duration);
  const auto every = parsed(parameters, "every",
                            [&](std::string_view text) { return parse_every(text, result.selectors.clock.zone); });
  std::vector<std::string> names = parameters.all("agg");
  const std::string_view by = parameters.one("by").value_or("sensor");
  if (plan.fill.kind != Fill::Kind::None) drop_unrelated_sensors(result);

  if (!every && names.empty()) {
    if (by != "sensor") fail(Fault::Invalid, "by= says what to aggregate together; add agg= or every=");
    if (plan.fill.kind != Fill::Kind::None && result.heading.shape != Shape::Wide) {
      fail(Fault::Invalid, "fill= is for empty buckets and for holes in a wide result; add every={}",
           result.format == FormatName::Line ? ", as line protocol is never wide" : " or shape=wide");
    }
    if (plan.fill.kind == Fill::Kind::Null) plan.fill = {};
    return;
  }
  plan.aggregation.emplace(Aggregation{every.value_or(Buckets::single(plan.selection.times))});
  result.heading.timed = every || plan.selection.times.first != kMinTime;
  add_outputs(result, names.empty() ? std::vector<std::string>{"mean"} : std::move(names));
  if (by != "sensor") group_by(result, by);
}

}  // namespace weft
