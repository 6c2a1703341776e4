#include "query/request/query_parameters.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "query/expression/parser.hpp"
#include "query/request/parameter_values.hpp"
#include "query/request/selector_parameters.hpp"

namespace weft {
namespace {

constexpr int64_t kMaxCalendarUnits = 100'000;
constexpr std::array<std::string_view, 2> kOrders{"sensor", "time"};
constexpr std::array<std::string_view, 2> kTables{name_of(KeyOrder::BySensor), name_of(KeyOrder::ByTime)};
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

std::vector<NamedExpression> requested_expressions(const Parameters& parameters, std::string_view parameter) {
  std::vector<NamedExpression> expressions;
  for (const std::string& text : parameters.all(parameter)) {
    const Definition definition = blaming(parameter, [&] { return split_definition(text); });
    expressions.push_back({canonical_column(definition.name), std::string(definition.expression)});
  }
  return expressions;
}

std::optional<std::vector<std::string>> requested_grouping(const Parameters& parameters) {
  std::vector<std::string> by = parameters.all("by");
  if (by.empty() || by == std::vector<std::string>{"sensor"}) return std::nullopt;
  if (by == std::vector<std::string>{"none"}) by.clear();
  return by;
}

std::optional<Ranking> requested_ranking(const Parameters& parameters) {
  const std::optional<uint64_t> top = parsed(parameters, "top", parse_count);
  const std::optional<uint64_t> bottom = parsed(parameters, "bottom", parse_count);
  if (top && bottom) fail(Fault::Invalid, "give top= or bottom=, not both");
  if (top) return Ranking{.count = *top, .greatest = true};
  if (bottom) return Ranking{.count = *bottom, .greatest = false};
  return std::nullopt;
}

void read_aggregation(const Parameters& parameters, const cctz::time_zone& zone, Query& query) {
  query.every = parsed(parameters, "every", [&](std::string_view text) { return parse_every(text, zone); });
  query.aggregates = parameters.all("agg");
  query.by = requested_grouping(parameters);
  if (const auto combine = parameters.choice("combine", kCombinationNames)) {
    query.combine = static_cast<Combination>(*combine);
  }
  query.ranking = requested_ranking(parameters);
  query.fill = parsed(parameters, "fill", parse_fill).value_or(Fill{});
  query.fill.limit = parsed(parameters, "fill_limit", parse_duration);
}

}  // namespace

ParsedRequest parse_request(const QueryRequest& request, const CallDefaults& call) {
  const Parameters& parameters = request.parameters;
  Query query;
  query.shape = requested_shape(request, call.shape);
  const auto order = parameters.choice("order", kOrders);
  query.order = order ? static_cast<KeyOrder>(*order) : call.order;
  query.descending = parameters.flag("desc");
  query.limit = parsed(parameters, "limit", parse_count);

  Cursors cursors(
      fmt::format("{} {} {} {}", call.name, static_cast<int>(query.shape), name_of(query.order), query.descending),
      request.resources.now);
  query.start = parsed(parameters, "cursor", [&](std::string_view text) { return cursors.resume(text); });
  Resources resources = request.resources;
  resources.now = cursors.now();

  const TimeContext clock = requested_clock(parameters, resources.now);
  query.selectors = requested_selectors(request, clock);
  query.derived = requested_expressions(parameters, "derive");
  query.computed = requested_expressions(parameters, "compute");
  read_aggregation(parameters, clock.zone, query);
  query.versions = std::min<uint64_t>(parsed(parameters, "versions", parse_count).value_or(1), UINT32_MAX);
  query.silent = parsed(parameters, "silent", parse_duration);
  if (const auto via = parameters.choice("via", kTables)) query.via = static_cast<KeyOrder>(*via);

  const Presentation presentation = requested_presentation(request, clock.zone);
  query.for_writing_back = presentation.format == FormatName::Line;
  return {std::move(query), std::move(resources), presentation, std::move(cursors)};
}

}  // namespace weft
