#include <array>

#include "ingest/text/number.hpp"
#include "query/output/json_writer.hpp"
#include "tools/weft/answers.hpp"
#include "tools/weft/arguments.hpp"

namespace weft {
namespace {

constexpr auto kParameters = std::to_array<Option>({
    {"sensor", "ID", "The sensor", Option::Required},
    {"namespace", "NAME", "The namespace (default: default)"},
    {"table", "NAME", "The table (default: readings)"},
    {"tz", "ZONE", "The zone of a time with no offset"},
    {"precision", "UNIT", "The unit of a time that is a number"},
});

/// A reading whose values are name and value pairs, so that no column is mistaken for its sensor or time.
std::string reading_of(const Parameters& arguments) {
  std::string body;
  JsonWriter json(body);
  json.begin_object();
  if (const auto time = arguments.one("time")) json.key("time").string(*time);
  json.key("cells").begin_array();
  for (const std::string& operand : arguments.all("value")) {
    const auto [column, text] = name_and_value(operand);
    json.begin_object().key("name").string(column).key("value").value(bare_value(text)).end_object();
  }
  json.end_array().end_object();
  return body;
}

ExitCode run(const Parameters& arguments) {
  if (arguments.all("value").empty()) fail(Fault::Invalid, "there is nothing to write; add COLUMN=VALUE");
  Parameters parameters = parameters_among(arguments, kParameters);
  parameters.add("pairs", "cells");
  const HttpReply reply = HttpClient(arguments).send({"POST", "/v1/readings", parameters, reading_of(arguments)});
  if (reply.ok()) return ExitCode::Done;
  const auto partial = partial_write_in(reply);
  if (!partial) throw error_in(reply);
  for (const Refusal& refusal : partial->refusals) tell("weft: " + refusal.reason);
  return ExitCode::Faulty;
}

}  // namespace

Command write_command() {
  Command command{"write",
                  "Send one reading",
                  "  weft write --sensor kitchen temperature=21.5 window=open\n"
                  "  weft write --sensor meter --time 2024-06-01T12:00 --tz Europe/Paris total=8211 'serial=\"0042\"'",
                  {{"value", "COLUMN=VALUE", "A number, true, false, or text", Option::Repeatable}},
                  {kParameters.begin(), kParameters.end()},
                  run};
  command.options.push_back({"time", "TIME", "Its time (default: when it arrives)"});
  return command;
}

}  // namespace weft
