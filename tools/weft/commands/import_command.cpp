#include <algorithm>
#include <array>

#include <unistd.h>

#include "config/settings.hpp"
#include "ingest/write_options.hpp"
#include "store/model/error.hpp"
#include "tools/weft/arguments.hpp"
#include "tools/weft/file_import.hpp"
#include "tools/weft/influx/migration.hpp"

namespace weft {
namespace {

constexpr auto kParameters = std::to_array<Option>({
    {"namespace", "NAME", "The namespace (default: default, or an export's own)"},
    {"table", "NAME", "The table, unless the file names its own (default: readings)"},
    {"sensor", "ID", "The sensor of readings that name none; {file} and {sheet} stand for those names"},
    {"format", "FORMAT", "csv, json, line, senml, arrow or parquet (default: by the file's name and start)"},
    {"tz", "ZONE", "The zone of times with no offset (default: UTC)"},
    {"precision", "UNIT", "The unit of times that are numbers: s, ms, us or ns"},
    {"min_time", "TIME", "Dates a reading with an earlier time on arrival"},
    {"time_format", "FORMAT", "How times are spelled, such as '%d/%m/%Y %H:%M'"},
    {"time_key", "KEY", "The time's column or key; repeat it to join several", Option::Repeatable},
    {"sensor_key", "KEY", "The sensor's column or key; repeat it to join several", Option::Repeatable},
    {"column_key", "KEY", "In narrow data, the one that names the column"},
    {"value_key", "KEY", "In narrow data, the one that holds the value"},
    {"missing", "TEXT", "A value that means no reading; repeatable", Option::Repeatable},
    {"duplicates", "HOW", "For rows that differ on a cell: refuse (default), last or keep"},
    {"untimed", "HOW", "For JSON with no time: refuse (default) or arrival"},
    {"keep", "PATH", "Store only these columns; repeatable", Option::Repeatable},
    {"drop", "PATH", "Leave out these columns; repeatable", Option::Repeatable},
    {"charset", "NAME", "The text's encoding, if not UTF-8"},
    {"header_line", "N", "CSV: the line that holds the names"},
    {"separator", "MARK", "CSV: comma, semicolon, tab, space or |"},
    {"decimal", "MARK", "CSV: point or comma"},
    {"shape", "wide", "Each column of the file is a sensor"},
    {"column", "NAME", "The column that a wide file's values go to (default: value)"},
    {"records", "PATH", "JSON: the array of readings within a document"},
    {"strip", "PATH", "JSON: a leading path to take off column names; repeatable", Option::Repeatable},
    {"numbers", "PATH", "JSON: strings to read as numbers; repeatable", Option::Repeatable},
    {"pairs", "PATH", "JSON: an array of name and value pairs; repeatable", Option::Repeatable},
    {"pair_name", "KEY", "JSON: the key of a pair's name (default: name)"},
    {"pair_value", "KEY", "JSON: the key of a pair's value (default: value)"},
});

constexpr auto kInfluxOptions = std::to_array<Option>({
    {"influx", "URL", "Copy the InfluxDB 1.x there, as INFLUX_USERNAME with INFLUX_PASSWORD; run it again to resume"},
    {"database", "NAME", "InfluxDB: only this database; repeatable (default: all but _internal)", Option::Repeatable},
    {"policy", "NAME", "InfluxDB: only this retention policy"},
    {"recopy", "", "InfluxDB: also copy what Weft seems to have, for values that were changed since"},
});

/// An option of the other way in would be ignored.
void refuse_stray_options(const Parameters& arguments, bool is_from_influx) {
  constexpr auto kShared = std::to_array<std::string_view>({"url", "ca", "namespace", "dry_run", "retry_for"});
  for (auto [name, value] : arguments.entries()) {
    const bool is_for_influx = std::ranges::count(kInfluxOptions, name, &Option::name) > 0;
    if (is_for_influx == is_from_influx || std::ranges::count(kShared, name) > 0) continue;
    std::ranges::replace(name, '_', '-');
    fail(Fault::Invalid, "{} {} --influx", name == "file" ? "a file" : "--" + name,
         is_for_influx ? "needs" : "does not go with");
  }
}

Parameters mapping_in(const Settings& settings, const Parameters& arguments) {
  const auto name = arguments.one("mapping");
  if (!name) return {};
  const auto found = settings.mappings.find(*name);
  if (found == settings.mappings.end()) {
    fail(Fault::Invalid, "there is no mapping {}; name the settings that hold it with --config", in_quotes(*name));
  }
  return found->second.parameters;
}

ExitCode run(const Parameters& arguments) {
  const bool is_from_influx = arguments.one("influx").has_value();
  refuse_stray_options(arguments, is_from_influx);
  if (is_from_influx) return import_influx(arguments) ? ExitCode::Done : ExitCode::Faulty;
  std::vector<std::string> paths = arguments.all("file");
  if (paths.empty() && isatty(STDIN_FILENO) != 0) fail(Fault::Invalid, "name a file to import, or pipe one in");
  if (paths.empty()) paths.emplace_back("-");
  const Settings settings = load_settings({.config = std::optional<std::string>(arguments.one("config"))});
  const Parameters parameters = with_mapping(parameters_among(arguments, kParameters), mapping_in(settings, arguments));
  const auto options = WriteOptions::from(parameters, settings.limits);
  bool all_good = true;
  for (const std::string& path : paths) {
    if (!import_file(path, options, parameters.one("namespace"), arguments)) all_good = false;
  }
  return all_good ? ExitCode::Done : ExitCode::Faulty;
}

}  // namespace

Command import_command() {
  Command command{
      "import",
      "Load files of any size: CSV, workbooks, Parquet, Arrow, JSON, line protocol, SenML or exports; or copy an "
      "InfluxDB",
      "  weft import logger.csv --sensor roof --tz Europe/Paris --dry-run\n"
      "  weft import history.json.gz --records data --sensor inverter\n"
      "  weft import meters.xlsx --sheet '*' --sensor '{sheet}'\n"
      "  weft import rooms.csv --shape wide --column temperature --missing -999\n"
      "  weft import --influx http://localhost:8086",
      {{"file", "FILE", "Plain, gzip, zstd or zip (default: standard input)", Option::Repeatable}},
      {{"dry_run", "", "Store nothing; show how the first rows read, and check them all"},
       {"sheet", "NAME", "A workbook's sheet, or * for all that have readings; repeatable", Option::Repeatable},
       {"member", "PATTERN", "Only these files of a zip archive, such as '*.csv'; repeatable", Option::Repeatable},
       {"config", "FILE", "weftd's settings, for their mappings and limits"},
       {"mapping", "NAME", "Read as that mapping says"},
       {"retry_for", "DURATION", "How long to wait for the daemon (default: 10m, once it has answered)"}},
      run};
  command.options.insert(command.options.end(), kParameters.begin(), kParameters.end());
  command.options.insert(command.options.end(), kInfluxOptions.begin(), kInfluxOptions.end());
  return command;
}

}  // namespace weft
