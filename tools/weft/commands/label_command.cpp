#include <algorithm>
#include <array>

#include "ingest/csv/row.hpp"
#include "ingest/text/text.hpp"
#include "query/output/json_writer.hpp"
#include "tools/weft/answers.hpp"
#include "tools/weft/arguments.hpp"
#include "tools/weft/input_file.hpp"

namespace weft {
namespace {

/// The daemon takes this much on its least memory.
constexpr size_t kPartBytes = 64 * kKiB;

constexpr auto kParameters = std::to_array<Option>({
    {"namespace", "NAME", "The namespace (default: default)"},
    {"table", "NAME", "The table (default: readings)"},
    {"sensor", "ID", "This sensor; repeatable", Option::Repeatable},
    {"prefix", "TEXT", "The sensors whose ids start with this"},
    {"tag", "NAME=VALUE", "The sensors with this attribute; repeatable", Option::Repeatable},
    {"search", "WORDS", "The sensors whose ids hold all these words"},
});
constexpr size_t kTableParameters = 2;

/// One of a file's rows, as an item of a request.
struct Item {
  uint64_t line;
  std::string json;
};

/// The one that parts the first row into the most cells.
char separator_of(std::string_view text) {
  return std::ranges::max(std::string_view(",;\t"), {}, [&](char separator) {
    CsvRow row(separator, {});
    row.split(text.begin(), text.end());
    return row.cells().size();
  });
}

std::string item_of(const CsvRow& row, const std::vector<std::string>& names, size_t sensor_place) {
  if (row.problem() == CsvRow::Problem::OpenQuote) fail(Fault::Invalid, "a quote is not closed");
  if (row.cells().size() > names.size()) fail(Fault::Invalid, "the row has more cells than the header");
  if (row.cell(sensor_place).empty()) fail(Fault::Invalid, "the row has no sensor");
  std::string item;
  JsonWriter json(item);
  json.begin_object().key("sensor").string(row.cell(sensor_place)).key("attributes").begin_object();
  for (size_t place = 0; place < names.size(); ++place) {
    if (place == sensor_place || row.cell(place).empty()) continue;
    if (names[place].empty()) fail(Fault::Invalid, "column {} has a value, but no name", place + 1);
    if (const auto problem = name_problem(row.cell(place), SIZE_MAX))
      fail(Fault::Invalid, "{} {}", Quoted{row.cell(place)}, *problem);
    json.key(names[place]).string(row.cell(place));
  }
  json.end_object().end_object();
  return item;
}

/// `text` is padded.
std::vector<Item> items_in(std::string_view text, std::string_view sensor_key) {
  if (!is_utf8(text)) fail(Fault::Invalid, "the file is not UTF-8; save it as that");
  CsvRow row(separator_of(text), {});
  const char* at = row.split(text.begin(), text.end());
  const std::vector<std::string> names(row.cells().begin(), row.cells().end());
  const auto key =
      std::ranges::find(names, lower_case(sensor_key), [](const std::string& name) { return lower_case(name); });
  if (key == names.end())
    fail(Fault::Invalid, "its first row has no column {}; name that of the ids with --sensor-key", Quoted{sensor_key});
  std::vector<Item> items;
  for (uint64_t line = 1 + row.lines(); at != text.end(); line += row.lines()) {
    at = row.split(at, text.end());
    try {
      if (!row.cells().empty() || row.problem() != CsvRow::Problem::None)
        items.push_back({line, item_of(row, names, key - names.begin())});
    } catch (const Error& error) {
      fail(Fault::Invalid, "line {}: {}", line, error.what());
    }
  }
  return items;
}

std::vector<Item> read_items(const std::string& path, std::string_view sensor_key) {
  try {
    InputFile file(path);
    file.next_piece({}, kMiB);
    return items_in(without_byte_order_mark(file.whole().view()), sensor_key);
  } catch (const Error& error) {
    fail(error.fault(), "{}: {}", path, error.what());
  }
}

ExitCode label_from_file(const std::string& path, const Parameters& arguments) {
  const Parameters table = parameters_among(arguments, std::span(kParameters).first(kTableParameters));
  if (parameters_among(arguments, kParameters).entries().size() > table.entries().size() ||
      !arguments.all("set").empty() || !arguments.all("unset").empty()) {
    fail(Fault::Invalid, "a file names its sensors and their attributes; give only --namespace and --table with it");
  }
  const std::vector<Item> items = read_items(path, arguments.one("sensor_key").value_or("sensor"));
  HttpClient client(arguments);
  uint64_t refused = 0;
  for (size_t first = 0, end = 0; first < items.size(); first = end) {
    std::string body;
    for (; end < items.size() && body.size() < kPartBytes; ++end)
      body.append(body.empty() ? "[" : ",").append(items[end].json);
    const HttpReply reply = client.send({"PUT", "/v1/sensors", table, body += ']'});
    if (reply.ok()) continue;
    const std::optional<Report> partial = partial_write_in(reply);
    if (!partial) throw error_in(reply);
    refused += partial->rejected;
    for (const Refusal& refusal : partial->refusals)
      tell(fmt::format("{}: line {}: {}", path, items.at(first + refusal.line - 1).line, refusal.reason));
  }
  const uint64_t labelled = items.size() - refused;
  tell(fmt::format("{}: labelled {} sensor{}{}", path, labelled, labelled == 1 ? "" : "s",
                   refused == 0 ? "" : fmt::format("; not found: {}", refused)));
  return refused == 0 ? ExitCode::Done : ExitCode::Faulty;
}

ExitCode run(const Parameters& arguments) {
  if (const auto path = arguments.one("file")) return label_from_file(std::string(*path), arguments);
  if (arguments.all("set").empty() && arguments.all("unset").empty())
    fail(Fault::Invalid, "there is nothing to do; give a CSV file, --set NAME=VALUE or --unset NAME");
  std::string body;
  JsonWriter json(body);
  json.begin_object();
  for (const std::string& pair : arguments.all("set")) {
    const auto [name, value] = name_and_value(pair);
    json.key(name).string(value);
  }
  for (const std::string& name : arguments.all("unset")) json.key(name).null();
  json.end_object();
  HttpClient(arguments).call({"PUT", "/v1/sensors", parameters_among(arguments, kParameters), body});
  return ExitCode::Done;
}

}  // namespace

Command label_command() {
  Command command{
      "label",
      "Set the attributes of many sensors, by selectors or from a CSV file",
      "  weft label --prefix hall-b/ --set hall=b --set tenant=acme\n"
      "  weft label assets.csv --table pumps --sensor-key serial",
      {{"file", "FILE", "CSV with a row for each sensor and a column for each attribute, or - for standard input"}},
      {kParameters.begin(), kParameters.end()},
      run};
  command.options.push_back({"set", "NAME=VALUE", "An attribute to set; repeatable", Option::Repeatable});
  command.options.push_back({"unset", "NAME", "An attribute to undo; repeatable", Option::Repeatable});
  command.options.push_back({"sensor_key", "NAME", "The file's column of ids (default: sensor)"});
  return command;
}

}  // namespace weft
