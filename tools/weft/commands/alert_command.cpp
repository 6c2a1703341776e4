#include "tools/weft/answers.hpp"
#include "tools/weft/command.hpp"

namespace weft {
namespace {

ExitCode list(HttpClient& client) {
  print(aligned(alerts_in(client.call({"GET", "/v1/alerts"}))));
  return ExitCode::Done;
}

ExitCode test(HttpClient& client, std::string_view name) {
  Parameters parameters;
  parameters.add("name", std::string(name));
  ExitCode code = ExitCode::Done;
  for (const auto& [receiver, problem] : trials_in(client.call({"POST", "/v1/alerts/test", parameters}))) {
    if (problem.empty()) {
      print(fmt::format("{}: delivered\n", receiver));
    } else {
      tell(fmt::format("weft: {}: {}", receiver, problem));
      code = ExitCode::Unavailable;
    }
  }
  return code;
}

ExitCode run(const Parameters& arguments) {
  const std::string_view action = *arguments.one("action");
  const auto name = arguments.one("name");
  HttpClient client(arguments);
  if (action == "list" && !name) return list(client);
  if (action == "test" && name) return test(client, *name);
  fail(Fault::Invalid, "use `weft alert list`, or `weft alert test NAME`");
}

}  // namespace

Command alert_command() {
  return {
      "alert",
      "List the alerts and what is firing, or send a trial notice",
      "  weft alert list\n"
      "  weft alert test freezer",
      {{"action", "list|test", "What to do", Option::Required}, {"name", "NAME", "For test: an alert, or a receiver"}},
      {},
      run};
}

}  // namespace weft
