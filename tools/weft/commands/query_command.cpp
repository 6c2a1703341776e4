#include <array>

#include <unistd.h>

#include "store/model/error.hpp"
#include "tools/weft/answers.hpp"
#include "tools/weft/arguments.hpp"

namespace weft {
namespace {

/// A table is lined up in memory, and nobody reads more of one.
constexpr size_t kTableRows = 10'000;

constexpr auto kParameters = std::to_array<Option>({
    {"namespace", "NAME", "The namespace (default: default)"},
    {"table", "NAME", "The table (default: readings); with --latest or --sensors, '*' is all"},
    {"sensor", "ID", "A sensor; repeatable", Option::Repeatable},
    {"prefix", "TEXT", "Sensors whose ids start so"},
    {"tag", "NAME=VALUE", "Sensors with this attribute; repeatable", Option::Repeatable},
    {"column", "NAME", "A column, or FAMILY:*; repeatable", Option::Repeatable},
    {"from", "TIME", "From this time on, such as -1h or 2024-06-01"},
    {"to", "TIME", "Before this time"},
    {"filter", "TEST", "Rows that pass, such as 'temperature>30'; repeatable", Option::Repeatable},
    {"derive", "NAME=EXPR", "A column from each reading's, such as 'watts=volts*amps'; repeatable", Option::Repeatable},
    {"order", "ORDER", "time or sensor"},
    {"desc", "", "Reverse the order"},
    {"shape", "SHAPE", "rows, narrow or wide"},
    {"limit", "N", "The most rows"},
    {"every", "WIDTH", "Buckets of this width, such as 10m or 1d"},
    {"agg", "NAME", "mean, min, max, count, last, p95...; repeatable", Option::Repeatable},
    {"by", "GROUP", "Aggregate by sensor, none or an attribute; repeatable", Option::Repeatable},
    {"combine", "HOW", "Aggregate each sensor, then take a group's sum, mean, min, max or count"},
    {"top", "N", "The N groups whose first aggregate is greatest"},
    {"bottom", "N", "The N whose first aggregate is least"},
    {"fill", "HOW", "For empty buckets: null, previous, linear or a number"},
    {"compute", "NAME=EXPR", "A column from the result's other columns; repeatable", Option::Repeatable},
    {"tz", "ZONE", "The zone of times, typed and shown"},
    {"epoch", "UNIT", "Show times as numbers of s, ms, us or ns"},
    {"format", "FORMAT", "table (on a terminal), csv (in a pipe), json, ndjson, line, arrow or parquet"},
    {"separator", "MARK", "CSV: comma, semicolon, tab or |"},
    {"decimal", "MARK", "CSV: point or comma"},
    {"explain", "", "Show how the query ran instead"},
});

void print_table(HttpClient& client, HttpCall call) {
  if (!call.parameters.one("limit")) call.parameters.add("limit", std::to_string(kTableRows));
  const ResultPage page = result_in(client.call(call));
  print(aligned(page.table));
  if (page.has_more) tell("There are more rows: raise --limit, or use --format csv.");
}

ExitCode run(const Parameters& arguments) {
  Parameters given = parameters_among(arguments, kParameters);
  for (const std::string& operand : arguments.all("parameter")) {
    auto [name, value] = name_and_value(operand);
    given.add(std::move(name), std::move(value));
  }
  HttpCall call{"GET", arguments.flag("latest")    ? "/v1/latest"
                       : arguments.flag("sensors") ? "/v1/sensors"
                                                   : "/v1/readings"};
  for (const auto& [name, value] : given.entries()) {
    if (name != "format") call.parameters.add(name, value);
  }
  const bool wants_table = isatty(STDOUT_FILENO) != 0 && !given.one("separator") && !given.one("decimal");
  const std::string_view format =
      given.flag("explain") ? "json" : given.one("format").value_or(wants_table ? "table" : "csv");

  if ((format == "arrow" || format == "parquet") && isatty(STDOUT_FILENO) != 0) {
    fail(Fault::Invalid, "{} is not text; send it to a file or a pipe, as in `> readings.{}`", format, format);
  }

  HttpClient client(arguments);
  if (format == "table") {
    print_table(client, std::move(call));
  } else {
    call.parameters.add("format", std::string(format));
    call.receive = print;
    client.call(call);
  }
  return ExitCode::Done;
}

}  // namespace

Command query_command() {
  Command command{"query",
                  "Print readings: a table on a terminal, CSV in a pipe",
                  "  weft query --sensor kitchen --from -1h\n"
                  "  weft query --column temperature --every 1d --shape wide --tz Europe/Paris > days.csv\n"
                  "  weft query --from 2025-01-01 --format parquet > readings.parquet\n"
                  "  weft query --column kwh --agg increase --from -30d --top 10\n"
                  "  weft query --latest\n"
                  "  weft query --sensors silent=1h",
                  {{"parameter", "NAME=VALUE", "Any of the API's query parameters", Option::Repeatable}},
                  {{"latest", "", "Each column's newest value"}, {"sensors", "", "The sensors, not their readings"}},
                  run};
  command.options.insert(command.options.end(), kParameters.begin(), kParameters.end());
  return command;
}

}  // namespace weft
