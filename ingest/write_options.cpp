#include "ingest/write_options.hpp"

#include <algorithm>
#include <array>
#include <charconv>

#include "ingest/key_rules.hpp"
#include "ingest/text/charset.hpp"
#include "ingest/text/text.hpp"
#include "ingest/text/time_format.hpp"
#include "store/model/csv_marks.hpp"
#include "store/model/error.hpp"
#include "store/model/time_grammar.hpp"

namespace weft {
namespace {

/// The most values of a repeatable parameter, each of which may be tried on every key or cell.
constexpr size_t kMaxListSize = 100;

/// `content_type` is in lower case, here and below.
std::optional<InputFormat> format_named_by(std::string_view content_type) {
  const std::string_view type = trimmed(content_type.substr(0, content_type.find(';')));
  if (type.ends_with("senml+json") || type.ends_with("sensml+json")) return InputFormat::Senml;
  if (type.ends_with("json") || type.ends_with("jsonl") || type.ends_with("jsonlines")) return InputFormat::Json;
  if (type.ends_with("csv") || type.ends_with("-separated-values")) return InputFormat::Csv;
  if (type.ends_with("parquet")) return InputFormat::Parquet;
  if (type.starts_with("application/vnd.apache.arrow.")) return InputFormat::Arrow;
  return std::nullopt;
}

std::string_view charset_named_by(std::string_view content_type) {
  constexpr std::string_view kLabel = "charset=";
  const size_t label = content_type.find(kLabel);
  if (label == std::string_view::npos) return {};
  std::string_view name = content_type.substr(label + kLabel.size());
  if (name.starts_with('"')) name.remove_prefix(1);
  return name.substr(0, name.find_first_of("\"; \t"));
}

/// Empty for UTF-8, which needs no converting.
std::string checked_charset(std::string_view name) {
  std::string lower = lower_case(name);
  if (lower.empty() || lower == "utf-8" || lower == "utf8") return {};
  const Charset known(lower);
  return lower;
}

void set_name(std::string& name, const Parameters& parameters, std::string_view parameter, const Limits& limits) {
  const auto given = parameters.one(parameter);
  if (!given) return;
  if (given->empty() && parameter != "sensor") {
    fail(Fault::Invalid, "{} is empty; name one, or leave it out", parameter);
  }
  if (const auto problem = name_problem(*given, parameter == "sensor" ? limits.id_bytes : limits.name_bytes)) {
    fail(Fault::Invalid, "{} {} {}", parameter, Quoted{*given}, *problem);
  }
  name = *given;
}

std::vector<std::string> list_of(const Parameters& parameters, std::string_view name, size_t most = kMaxListSize) {
  auto values = parameters.all(name);
  if (values.size() > most) fail(Fault::Invalid, "{} may be given {} times at most", name, most);
  return values;
}

std::optional<uint64_t> header_line_in(const Parameters& parameters) {
  const auto text = parameters.one("header_line");
  if (!text) return std::nullopt;
  uint64_t line = 0;
  if (std::from_chars(text->begin(), text->end(), line).ptr != text->end() || line == 0) {
    fail(Fault::Invalid, "header_line is {}, but must be the number of a line, from 1", Quoted{*text});
  }
  return line;
}

void read_keys(const Parameters& parameters, const Limits& limits, KeyOptions& keys) {
  keys.sensor = list_of(parameters, "sensor_key", kMaxKeyParts);
  keys.time = list_of(parameters, "time_key", kMaxKeyParts);
  set_name(keys.column, parameters, "column_key", limits);
  set_name(keys.value, parameters, "value_key", limits);
  keys.keep = list_of(parameters, "keep");
  keys.drop = list_of(parameters, "drop");
  keys.strip = list_of(parameters, "strip");
  keys.numbers = list_of(parameters, "numbers");
  keys.pairs = list_of(parameters, "pairs");
  set_name(keys.pair_name, parameters, "pair_name", limits);
  set_name(keys.pair_value, parameters, "pair_value", limits);
}

}  // namespace

WriteOptions WriteOptions::from(const Parameters& parameters, const Limits& limits, std::string_view content_type) {
  static constexpr std::array<std::string_view, 8> kFormats{"json",  "line",  "csv",     "senml",
                                                            "value", "arrow", "parquet", "ndjson"};
  static constexpr std::array<std::string_view, 3> kShapes{"wide", "rows", "narrow"};
  static constexpr std::array<std::string_view, 3> kPolicies{"refuse", "last", "keep"};
  static constexpr std::array<std::string_view, 2> kUntimed{"refuse", "arrival"};
  WriteOptions options;
  options.limits = limits;
  const std::string type = lower_case(content_type);
  options.format = format_named_by(type);
  options.charset = checked_charset(parameters.one("charset").value_or(charset_named_by(type)));
  if (parameters.entries().empty()) return options;

  parameters.allow_only(kWriteParameters);
  if (const auto format = parameters.choice("format", kFormats)) {
    options.format = kFormats[*format] == "ndjson" ? InputFormat::Json : static_cast<InputFormat>(*format);
    options.detects_senml = false;
  }
  set_name(options.table.space, parameters, "namespace", limits);
  set_name(options.table.table, parameters, "table", limits);
  if (parameters.one("sensor")) set_name(options.sensor.emplace(), parameters, "sensor", limits);
  set_name(options.column, parameters, "column", limits);
  set_name(options.records, parameters, "records", limits);
  if (static_cast<size_t>(std::ranges::count(options.records, '.')) >= limits.json_depth) {
    fail(Fault::Invalid, "records is past the limit of {} levels of depth", limits.json_depth);
  }
  if (const auto precision = parameters.one("precision")) options.precision = parse_precision(*precision);
  if (const auto zone = parameters.one("tz")) options.zone = parse_zone(*zone);
  if (const auto time = parameters.one("min_time")) options.min_time = parse_time(*time, {.now = system_time()});
  options.zone_is_given = parameters.one("tz").has_value();
  if (const auto policy = parameters.choice("duplicates", kPolicies))
    options.duplicates = static_cast<DuplicatePolicy>(*policy);
  if (const auto untimed = parameters.choice("untimed", kUntimed)) options.refuses_untimed = *untimed == 0;
  set_name(options.time_format, parameters, "time_format", limits);
  if (!options.time_format.empty()) TimeFormat::check(options.time_format);
  options.missing = list_of(parameters, "missing");
  read_keys(parameters, limits, options.keys);
  const CsvMarks marks = CsvMarks::from(parameters);
  options.csv = {marks.separator, marks.decimal, parameters.choice("shape", kShapes) == 0U, header_line_in(parameters)};
  return options;
}

Parameters with_mapping(const Parameters& request, const Parameters& mapping) {
  Parameters merged;
  for (const auto& [name, value] : request.entries()) {
    if (name != "mapping") merged.add(name, value);
  }
  for (const auto& [name, value] : mapping.entries()) {
    if (request.all(name).empty()) merged.add(name, value);
  }
  return merged;
}

}  // namespace weft
