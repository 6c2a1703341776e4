#include <array>

#include <simdjson.h>

#include "tools/weft/answers.hpp"
#include "tools/weft/arguments.hpp"

namespace weft {
namespace {

constexpr auto kParameters = std::to_array<Option>({
    {"namespace", "NAME", "The namespace (default: default)"},
    {"table", "NAME", "The table (default: readings)"},
    {"sensor", "ID", "The sensor to rename; with --column, one whose column it is, and then repeatable",
     Option::Repeatable},
    {"column", "NAME", "The column to rename"},
    {"prefix", "TEXT", "With --column: only for the sensors whose ids start with this"},
    {"tag", "NAME=VALUE", "With --column: only for the sensors with this attribute; repeatable", Option::Repeatable},
    {"as", "NAME", "The new name", Option::Required},
    {"merge", "", "Let the new name have readings already; where both have a value, its own stays"},
    {"dry_run", "", "Count the cells, and move none"},
});

ExitCode run(const Parameters& arguments) {
  const std::string answer =
      HttpClient(arguments).call({"POST", "/v1/rename", parameters_among(arguments, kParameters)});
  simdjson::dom::parser parser;
  const uint64_t cells = parser.parse(answer)["moved"];
  print(
      fmt::format("{} {} cell{}\n", arguments.flag("dry_run") ? "would move" : "moved", cells, cells == 1 ? "" : "s"));
  return ExitCode::Done;
}

}  // namespace

Command rename_command() {
  return {"rename",
          "Give a sensor or a column another name, with all its history",
          "  weft rename --sensor 28-0316 --as freezer\n"
          "  weft rename --sensor old-meter --as meter --merge\n"
          "  weft rename --table boiler --column temp --as celsius",
          {},
          {kParameters.begin(), kParameters.end()},
          run};
}

}  // namespace weft
