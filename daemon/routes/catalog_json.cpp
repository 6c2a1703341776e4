#include "daemon/routes/catalog_json.hpp"

#include <algorithm>
#include <array>

#include <fmt/format.h>
#include <simdjson.h>

#include "store/model/time_grammar.hpp"

namespace weft {
namespace {

using simdjson::dom::element;

constexpr std::array<std::string_view, 6> kTableKeys{"retention", "max_future", "strict",
                                                     "families",  "summary",    "units"};
constexpr std::array<std::string_view, 2> kSummaryKeys{"every", "retention"};
constexpr std::array<std::string_view, 3> kFamilyKeys{"retention", "max_versions", "column_order"};
constexpr std::array<std::string_view, 7> kColumnOrders{"utf8",    "ascii", "bytes",   "long",
                                                        "natural", "uuid",  "timeuuid"};
constexpr size_t kMostAttributes = 256;

element parse(simdjson::dom::parser& parser, std::string_view json, std::string_view example) {
  element document;
  if (parser.parse(simdjson::padded_string(json)).get(document) != simdjson::SUCCESS || !document.is_object()) {
    fail(Fault::Invalid, "the body must be one JSON object, such as {}", example);
  }
  return document;
}

template <typename T>
T as(element value, std::string_view key, std::string_view expected) {
  T result;
  if (value.get(result) != simdjson::SUCCESS) fail(Fault::Invalid, "{} must be {}", in_quotes(key), expected);
  return result;
}

[[noreturn]] void refuse_key(std::string_view key, std::span<const std::string_view> known) {
  const std::string nearest = suggestion(key, known);
  fail(Fault::Invalid, "unknown setting {}{}", in_quotes(key),
       nearest.empty() ? fmt::format("; use {}", fmt::join(known, ", ")) : nearest);
}

std::optional<Duration> duration_of(element value, std::string_view key) {
  if (value.is_null()) return std::nullopt;
  return parse_duration(as<std::string_view>(value, key, R"(a duration such as "90d", or null)"));
}

std::optional<Duration> retention_of(element value) {
  if (value.is_null()) return std::nullopt;
  const Duration retention =
      parse_retention(as<std::string_view>(value, "retention", R"(a duration such as "90d", or null)"));
  // Other databases read 0 as "for ever".
  if (retention == 0) fail(Fault::Invalid, "a retention of 0 would delete everything; to keep everything, send null");
  return retention;
}

std::optional<uint32_t> versions_of(element value) {
  if (value.is_null()) return std::nullopt;
  uint64_t versions = 0;
  if (value.get(versions) != simdjson::SUCCESS || versions == 0 || versions > UINT32_MAX) {
    fail(Fault::Invalid, "\"max_versions\" must be a whole number from 1 to {}, or null", UINT32_MAX);
  }
  return versions;
}

ColumnOrder order_of(element value) {
  if (value.is_null()) return FamilySettings{}.column_order;
  const auto* found = std::ranges::find(kColumnOrders, as<std::string_view>(value, "column_order", "a string"));
  if (found == kColumnOrders.end()) {
    fail(Fault::Invalid, "\"column_order\" must be one of {}", fmt::join(kColumnOrders, ", "));
  }
  return static_cast<ColumnOrder>(found - kColumnOrders.begin());
}

void change_family(simdjson::dom::object changes, FamilySettings& family) {
  for (const auto [key, value] : changes) {
    if (key == "retention") {
      family.retention = retention_of(value);
    } else if (key == "max_versions") {
      family.max_versions = versions_of(value);
    } else if (key == "column_order") {
      family.column_order = order_of(value);
    } else {
      refuse_key(key, kFamilyKeys);
    }
  }
}

void change_families(simdjson::dom::object changes, const Limits& limits, TableSettings& settings) {
  for (const auto [key, value] : changes) {
    const std::string name = key.empty() ? "" : checked_name("family", key, limits);
    if (name.find(':') != std::string::npos) {
      fail(Fault::Invalid, "the family {} has a colon; give only what precedes it", in_quotes(name));
    }
    if (value.is_null()) {
      settings.families.erase(name);
    } else {
      change_family(as<simdjson::dom::object>(value, key, "an object, or null"), settings.families[name]);
    }
  }
  if (settings.families.size() > limits.table_columns) {
    fail(Fault::TooLarge, "a table may declare at most {} families", limits.table_columns);
  }
}

void change_summary(element changes, std::optional<SummarySettings>& summary) {
  if (changes.is_null()) return summary.reset();
  if (!summary) summary.emplace();
  for (const auto [key, value] :
       as<simdjson::dom::object>(changes, "summary", R"(an object such as {"every":"1h"}, or null)")) {
    if (key == "every") {
      summary->every = duration_of(value, key).value_or(SummarySettings{}.every);
    } else if (key == "retention") {
      summary->retention = retention_of(value);
    } else {
      refuse_key(key, kSummaryKeys);
    }
  }
}

Units units_of(simdjson::dom::object changes, const Limits& limits) {
  Units units;
  for (const auto [column, value] : changes) {
    const std::string_view unit =
        value.is_null() ? "" : as<std::string_view>(value, column, R"(a unit such as "°C", or null)");
    if (const auto problem = name_problem(unit, kMostUnitBytes))
      fail(Fault::Invalid, "the unit of {} {}", in_quotes(column), *problem);
    units[canonical_column(checked_name("column", column, limits))] = unit;
  }
  return units;
}

std::vector<AttributeChange> attribute_changes_of(simdjson::dom::object attributes, const Limits& limits) {
  std::vector<AttributeChange> changes;
  for (const auto [key, value] : attributes) {
    if (changes.size() == kMostAttributes) fail(Fault::TooLarge, "set at most {} attributes at once", kMostAttributes);
    AttributeChange& change = changes.emplace_back(AttributeChange{checked_name("attribute", key, limits)});
    if (value.is_null()) continue;
    const std::string text = value.is_number() || value.is_bool()
                                 ? simdjson::minify(value)
                                 : std::string(as<std::string_view>(value, key, "a string, a number, a bool or null"));
    change.value = checked_name("attribute value", text, limits);
  }
  return changes;
}

void write_duration(std::optional<Duration> duration, JsonWriter& json) {
  duration ? json.string(format_duration(*duration)) : json.null();
}

}  // namespace

Units change_settings(std::string_view json, const Limits& limits, TableSettings& settings) {
  Units units;
  if (json.empty()) return units;
  simdjson::dom::parser parser;
  for (const auto [key, value] : simdjson::dom::object(parse(parser, json, R"({"retention":"90d"})"))) {
    if (key == "retention") {
      settings.retention = retention_of(value);
    } else if (key == "max_future") {
      settings.max_future = duration_of(value, key).value_or(TableSettings{}.max_future);
    } else if (key == "strict") {
      settings.strict = !value.is_null() && as<bool>(value, key, "true or false");
    } else if (key == "families") {
      change_families(as<simdjson::dom::object>(value, key, "an object, by family name"), limits, settings);
    } else if (key == "summary") {
      change_summary(value, settings.summary);
    } else if (key == "units") {
      units = units_of(as<simdjson::dom::object>(value, key, "an object, by column"), limits);
    } else {
      refuse_key(key, kTableKeys);
    }
  }
  return units;
}

void write_settings(const TableSettings& settings, const Units& units, JsonWriter& json) {
  write_duration(settings.retention, json.key("retention"));
  write_duration(settings.max_future, json.key("max_future"));
  json.key("strict").boolean(settings.strict).key("families").begin_object();
  for (const auto& [name, family] : settings.families) {
    write_duration(family.retention, json.key(name).begin_object().key("retention"));
    json.key("max_versions").value(family.max_versions ? Value::of_uint(*family.max_versions) : Value{});
    json.key("column_order").string(kColumnOrders[static_cast<size_t>(family.column_order)]).end_object();
  }
  json.end_object().key("units").begin_object();
  for (const auto& [column, unit] : units) json.key(column).string(unit);
  json.end_object().key("summary");
  if (!settings.summary) {
    json.null();
    return;
  }
  write_duration(settings.summary->every, json.begin_object().key("every"));
  write_duration(settings.summary->retention, json.key("retention"));
  json.end_object();
}

Units parse_units(std::string_view json, const Limits& limits) {
  simdjson::dom::parser parser;
  return units_of(simdjson::dom::object(parse(parser, json, R"({"flow":"°C"})")), limits);
}

std::vector<AttributeChange> parse_attribute_changes(std::string_view json, const Limits& limits) {
  simdjson::dom::parser parser;
  return attribute_changes_of(simdjson::dom::object(parse(parser, json, R"({"room":"lab"})")), limits);
}

std::vector<AttributeEdit> parse_attribute_edits(std::string_view json, const Limits& limits) {
  constexpr std::string_view kExample = R"({"sensor":"p1","attributes":{"room":"lab"}})";
  simdjson::dom::parser parser;
  simdjson::dom::array items;
  if (parser.parse(simdjson::padded_string(json)).get(items) != simdjson::SUCCESS)
    fail(Fault::Invalid, "the body must be one JSON array, such as [{}]", kExample);
  std::vector<AttributeEdit> edits;
  for (const element item : items) {
    std::string_view sensor;
    simdjson::dom::object attributes;
    if (item["sensor"].get(sensor) != simdjson::SUCCESS || item["attributes"].get(attributes) != simdjson::SUCCESS ||
        simdjson::dom::object(item).size() != 2) {
      fail(Fault::Invalid, "item {} is not like {}", edits.size() + 1, kExample);
    }
    try {
      edits.push_back({{std::string(sensor)}, attribute_changes_of(attributes, limits)});
    } catch (const Error& error) {
      fail(error.fault(), "sensor {}: {}", in_quotes(sensor), error.what());
    }
  }
  return edits;
}

std::string checked_name(std::string_view kind, std::string_view name, const Limits& limits) {
  if (name.empty()) fail(Fault::Invalid, "the {} is empty; give it a name", kind);
  if (const auto problem = name_problem(name, limits.name_bytes)) {
    fail(Fault::Invalid, "the {} {} {}", kind, in_quotes(name), *problem);
  }
  return std::string(name);
}

}  // namespace weft
