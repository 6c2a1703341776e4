#include "tools/weft/answers.hpp"

#include <simdjson.h>

#include "query/output/number_text.hpp"
#include "store/model/names.hpp"

namespace weft {
namespace {

Fault fault_of(unsigned status) {
  if (status == 401) return Fault::Unauthorized;
  if (status == 403) return Fault::Forbidden;
  if (status == 404) return Fault::NotFound;
  if (status == 413) return Fault::TooLarge;
  return status >= 500 ? Fault::Unavailable : Fault::Invalid;
}

std::string text_of(simdjson::dom::element cell) {
  if (cell.is_null()) return {};
  if (cell.is_string()) return std::string(std::string_view(cell));
  if (cell.type() != simdjson::dom::element_type::DOUBLE) return simdjson::minify(cell);
  std::array<char, kNumberBytes> digits{};
  return {digits.data(), write_float(digits.data(), static_cast<double>(cell))};
}

std::vector<std::string> texts_of(simdjson::dom::array cells) {
  std::vector<std::string> texts;
  for (const auto cell : cells) texts.push_back(text_of(cell));
  return texts;
}

}  // namespace

Error error_in(const HttpReply& reply) {
  simdjson::dom::parser parser;
  std::string_view message;
  if (parser.parse(reply.body)["error"].get(message) != simdjson::SUCCESS) {
    return {fault_of(reply.status),
            fmt::format("the server answered {} {}; check --url", reply.status, in_quotes(reply.body))};
  }
  const std::string_view hint = reply.status == 401 ? " (weft takes the token from WEFT_TOKEN)" : "";
  return {fault_of(reply.status), fmt::format("{}{}", message, hint)};
}

std::optional<Report> partial_write_in(const HttpReply& reply) {
  simdjson::dom::parser parser;
  const auto answer = parser.parse(reply.body);
  Report report;
  if (reply.status != 400 || answer["accepted"].get(report.accepted) != simdjson::SUCCESS) return std::nullopt;
  report.rejected = answer["rejected"];
  for (const auto refusal : answer["errors"]) report.refusals.push_back({refusal["line"], text_of(refusal["reason"])});
  return report;
}

CheckedPart checked_part_in(const std::string& json) {
  simdjson::dom::parser parser;
  const simdjson::dom::element part = parser.parse(json);
  return {text_of(part["file"]), part["bytes"], part["cells"], text_of(part["problem"])};
}

std::vector<std::string> namespaces_in(const std::string& json) {
  simdjson::dom::parser parser;
  return texts_of(parser.parse(json)["namespaces"]);
}

std::vector<std::string> tables_in(const std::string& json) {
  simdjson::dom::parser parser;
  const simdjson::dom::array tables = parser.parse(json)["tables"];
  std::vector<std::string> names;
  for (const auto table : tables) names.push_back(text_of(table["name"]));
  return names;
}

TextTable alerts_in(const std::string& json) {
  simdjson::dom::parser parser;
  const simdjson::dom::array alerts = parser.parse(json)["alerts"];
  TextTable table{{"alert", "state", "sensor", "since", "value", "note"}};
  for (const auto alert : alerts) {
    const std::string name = text_of(alert["name"]);
    const simdjson::dom::array sensors = alert["sensors"];
    for (const auto each : sensors) {
      table.push_back(
          {name, text_of(each["state"]), text_of(each["sensor"]), text_of(each["since"]), text_of(each["value"]), ""});
    }
    const uint64_t unlisted = uint64_t{alert["firing"]} + uint64_t{alert["pending"]} - sensors.size();
    std::string note = alert["problem"].is_string() ? text_of(alert["problem"]) : "";
    if (note.empty() && unlisted != 0) note = fmt::format("and {} more", unlisted);
    if (sensors.size() == 0 || !note.empty()) table.push_back({name, text_of(alert["state"]), "", "", "", note});
  }
  return table;
}

std::vector<Parameters::Entry> trials_in(const std::string& json) {
  simdjson::dom::parser parser;
  const simdjson::dom::array receivers = parser.parse(json)["receivers"];
  std::vector<Parameters::Entry> trials;
  for (const auto receiver : receivers) trials.emplace_back(text_of(receiver["name"]), text_of(receiver["problem"]));
  return trials;
}

ResultPage result_in(const std::string& json) {
  simdjson::dom::parser parser;
  const simdjson::dom::element answer = parser.parse(json);
  ResultPage page{{texts_of(answer["columns"])}, answer["next"].is_string()};
  for (const auto row : answer["rows"]) page.table.push_back(texts_of(row));
  return page;
}

}  // namespace weft
