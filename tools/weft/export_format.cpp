#include "tools/weft/export_format.hpp"

#include <map>

#include <simdjson.h>

#include "ingest/text/text.hpp"
#include "query/output/json_writer.hpp"
#include "store/model/error.hpp"
#include "store/model/policy_names.hpp"
#include "store/model/table_settings.hpp"
#include "store/model/time_grammar.hpp"
#include "tools/weft/answers.hpp"

namespace weft {
namespace {

namespace dom = simdjson::dom;

constexpr std::string_view kMark = "# weft ";
constexpr std::string_view kInfluxDatabase = "# CONTEXT-DATABASE:";
constexpr std::string_view kInfluxPolicy = "# CONTEXT-RETENTION-POLICY:";
constexpr uint64_t kVersion = 2;
/// Each comment of summaries becomes one request.
constexpr size_t kSummariesBytes = 256 * 1024;

void print_comment(std::string_view kind, const std::function<void(JsonWriter&)>& write_members) {
  std::string line = fmt::format("{}{} ", kMark, kind);
  JsonWriter json(line);
  write_members(json.begin_object());
  json.end_object();
  print(line + '\n');
}

void print_settings(std::string_view table, std::string_view settings) {
  print_comment("settings", [&](JsonWriter& json) { json.key("table").string(table).key("settings").raw(settings); });
}

/// An older daemon has none.
void print_units(std::string_view table, dom::element settings) {
  dom::object units;
  if (settings["units"].get(units) != simdjson::SUCCESS || units.size() == 0) return;
  print_comment("units",
                [&](JsonWriter& json) { json.key("table").string(table).key("units").raw(simdjson::minify(units)); });
}

/// Prints how a sensor's attributes differ from those that its id gives it anyway.
void print_attributes(std::string_view table, dom::element sensor) {
  const std::string_view id = sensor["sensor"];
  const dom::object attributes = sensor["attributes"];
  std::map<std::string, std::optional<std::string_view>, std::less<>> changes;
  for (const auto [name, value] : attributes) changes.emplace(name, std::string_view(value));
  for (const Attribute& own : attributes_in(id)) {
    if (changes[own.name] == own.value) changes.erase(own.name);
  }
  if (changes.empty()) return;
  print_comment("attributes", [&](JsonWriter& json) {
    json.key("table").string(table).key("sensor").string(id).key("attributes").begin_object();
    for (const auto& [name, value] : changes) value ? json.key(name).string(*value) : json.key(name).null();
    json.end_object();
  });
}

void print_all_attributes(HttpClient& client, const std::string& table, Parameters selection) {
  selection.add("format", "ndjson");
  dom::parser parser;
  const auto print_one = [&](std::string_view line) {
    print_attributes(table, parser.parse(line.data(), line.size()));
  };
  client.call({"GET", "/v1/sensors", std::move(selection), {}, line_by_line(print_one)});
}

/// Whether a line of line protocol goes on after `text`, which is all of it so far, since a string is open.
bool ends_in_string(std::string_view text) {
  bool in_fields = false;
  bool in_string = false;
  for (size_t at = 0; at < text.size(); at += text[at] == '\\' ? 2 : 1) {
    if (in_string) {
      in_string = text[at] != '"';
    } else if (in_fields && text.substr(at, 2) == "=\"") {
      in_string = true;
      ++at;
    }
    in_fields = in_fields || text[at] == ' ';
  }
  return in_string;
}

void print_summaries(HttpClient& client, const std::string& table, Parameters selection) {
  std::string lines;
  size_t line_start = 0;
  const auto print_lines = [&] {
    print_comment("summaries",
                  [&](JsonWriter& json) { json.key("table").string(table).key("summaries").string(lines); });
    lines.clear();
  };
  const auto add = [&](std::string_view line) {
    lines.append(line).push_back('\n');
    if (ends_in_string(std::string_view(lines).substr(line_start))) return;
    if (lines.size() >= kSummariesBytes) print_lines();
    line_start = lines.size();
  };
  selection.add("format", "line");
  client.call({"GET", "/v1/summaries", std::move(selection), {}, line_by_line(add)});
  if (!lines.empty()) print_lines();
}

void print_table(HttpClient& client, const TableName& name, Parameters selection) {
  dom::parser parser;
  const dom::element table = parser.parse(
      client.call({"GET", "/v1/tables/" + path_segment(name.table), Parameters({{"namespace", name.space}})}));
  const dom::element settings = table["settings"];
  const std::string_view max_future = settings["max_future"];
  const TableSettings usual;
  // The other settings come after the readings, some of which they might now refuse.
  if (parse_duration(max_future) > usual.max_future) {
    print_settings(name.table, fmt::format(R"({{"max_future":"{}"}})", max_future));
  }

  selection.add("table", name.table);
  std::string_view every;
  const bool has_summaries = settings["summary"]["every"].get(every) == simdjson::SUCCESS;
  if (has_summaries) {
    print_settings(name.table, fmt::format(R"({{"summary":{{"every":"{}"}}}})", every));
    print_summaries(client, name.table, selection);
  }
  Parameters readings = selection;
  readings.add("format", "line");
  client.call({"GET", "/v1/readings", std::move(readings), {}, print});
  print_all_attributes(client, name.table, std::move(selection));

  // Usual settings are left out, since it takes an admin token to import any.
  const bool is_usual = !has_summaries && parse_duration(max_future) == usual.max_future &&
                        !settings["retention"].is_string() && !static_cast<bool>(settings["strict"]) &&
                        dom::object(settings["families"]).size() == 0;
  if (!is_usual || static_cast<uint64_t>(table["sensors"]) == 0) {
    print_settings(name.table, simdjson::minify(settings));
  } else {
    print_units(name.table, settings);
  }
}

}  // namespace

void print_export(HttpClient& client, const Parameters& selection) {
  const std::string space(selection.one("namespace").value_or(kDefaultNamespace));
  std::vector<std::string> tables = selection.all("table");
  if (tables.empty()) tables = tables_in(client.call({"GET", "/v1/tables", Parameters({{"namespace", space}})}));
  Parameters within_table;
  for (const auto& [name, value] : selection.entries()) {
    if (name != "table") within_table.add(name, value);
  }
  print_comment("export",
                [&](JsonWriter& json) { json.key("version").number(kVersion).key("namespace").string(space); });
  for (const std::string& table : tables) print_table(client, {space, table}, within_table);
  print(fmt::format("{}end\n", kMark));
}

bool is_export(std::string_view start_of_file) {
  return start_of_file.starts_with("# weft export ") || start_of_file.starts_with("# INFLUXDB EXPORT") ||
         start_of_file.starts_with("# DDL") || start_of_file.starts_with("# DML");
}

ExportComments::ExportComments(std::optional<std::string_view> space)
    : space_is_given_(space), database_(space.value_or(kDefaultNamespace)), space_(database_) {}

std::optional<HttpCall> ExportComments::follow(std::string_view comment) {
  if (comment.starts_with(kInfluxDatabase)) {
    if (!space_is_given_) database_ = trimmed(comment.substr(kInfluxDatabase.size()));
    space_ = database_;
  }
  if (comment.starts_with(kInfluxPolicy)) {
    space_ = namespace_of_policy(database_, trimmed(comment.substr(kInfluxPolicy.size())));
  }
  if (!comment.starts_with(kMark)) return std::nullopt;
  const std::string_view rest = comment.substr(kMark.size());
  const std::string_view kind = rest.substr(0, rest.find(' '));
  if (kind == "end") {
    is_open_ = false;
    return std::nullopt;
  }
  try {
    return follow_own(kind, std::string(rest.substr(kind.size())));
  } catch (const simdjson::simdjson_error&) {
    fail(Fault::Invalid, "the export's comment {} is damaged", Quoted{comment});
  }
}

std::optional<HttpCall> ExportComments::follow_own(std::string_view kind, const std::string& json) {
  dom::parser parser;
  const dom::element members = parser.parse(json);
  if (kind == "export") {
    finish();
    if (static_cast<uint64_t>(members["version"]) > kVersion) {
      fail(Fault::Invalid, "a newer Weft made this export; upgrade");
    }
    if (!space_is_given_) database_ = std::string_view(members["namespace"]);
    space_ = database_;
    is_open_ = true;
    return std::nullopt;
  }
  body_ = kind == "summaries" ? std::string(std::string_view(members[kind]))
                              : simdjson::minify(dom::element(members[kind]));
  const std::string_view table = members["table"];
  Parameters parameters({{"namespace", space_}});
  if (kind == "summaries") return HttpCall{"POST", "/v1/summaries", parameters, body_};
  if (kind == "settings") return HttpCall{"PUT", "/v1/tables/" + path_segment(table), parameters, body_};
  parameters.add("table", std::string(table));
  if (kind == "units") return HttpCall{"POST", "/v1/units", parameters, body_};
  return HttpCall{"PUT", "/v1/sensors/" + path_segment(members["sensor"]), parameters, body_};
}

void ExportComments::finish() const {
  if (is_open_) fail(Fault::Invalid, "the export was cut short: it lacks its last line, \"{}end\"", kMark);
}

}  // namespace weft
