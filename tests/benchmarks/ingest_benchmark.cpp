#include <random>

#include <benchmark/benchmark.h>
#include <fmt/core.h>

#include "ingest/reader.hpp"

namespace weft {
namespace {

/// Rows of `format`, whose arguments are a sensor's number, a time in seconds, and then made-up values.
std::string body_of(std::string_view header, std::string_view format, int sensors, int rows) {
  std::mt19937 random(1);
  const auto decimal = [&](unsigned range, double scale) { return static_cast<double>(random() % range) / scale; };
  std::string body(header);
  for (int row = 0; row < rows; ++row) {
    body += fmt::format(fmt::runtime(format), row % sensors, 1'700'000'000 + row / sensors, decimal(9'000'000, 1e5),
                        decimal(18'000'000, 1e5), random() % 500, random() % 100, random() % 360, decimal(500, 10),
                        row / sensors / 60 % 60, row / sensors % 60);
  }
  return body;
}

void parse(benchmark::State& state, std::string_view form, std::string_view header, std::string_view format,
           int sensors) {
  std::string body = body_of(header, format, sensors, std::max(sensors, 100'000));
  const auto options = WriteOptions::from(Parameters::from_form(form), {});
  Batch batch;
  int64_t items = 0;
  for ([[maybe_unused]] auto iteration : state) {
    Report report;
    Reader reader(options, PaddedText(body), report);
    for (bool more = true; more; batch.clear()) {
      more = reader.read(batch, kMiB);
      items += std::ssize(batch.values());
    }
    items += static_cast<int64_t>(report.rejected);
  }
  state.SetItemsProcessed(items);
  state.SetBytesProcessed(state.iterations() * std::ssize(body));
}

void parse_messages(benchmark::State& state, std::string message, std::string_view form = "") {
  const auto options = WriteOptions::from(Parameters::from_form(form), {});
  Batch batch;
  Report report;
  for ([[maybe_unused]] auto iteration : state) {
    read_message(options, PaddedText(message), batch, report);
    if (batch.rows().size() == 1000) batch.clear();
  }
}

constexpr std::string_view kLine =
    "readings,name=truck_{0},fleet=South,model=H-2 latitude={2},longitude={3},elevation={4},velocity={5},heading={6}i,"
    "fuel_consumption={7} {1}000000000\n";
constexpr std::string_view kJson =
    R"({{"sensor":"truck_{0}","time":{1},"latitude":{2},"longitude":{3},"elevation":{4},"velocity":{5},"heading":{6},"fuel_consumption":{7}}})"
    "\n";
constexpr std::string_view kNarrowJson = R"({{"sensor":"truck_{0}","time":{1},"column":"latitude","value":{2}}}
{{"sensor":"truck_{0}","time":{1},"column":"longitude","value":{3}}}
{{"sensor":"truck_{0}","time":{1},"column":"elevation","value":{4}}}
)";

BENCHMARK_CAPTURE(parse, line, "", "", kLine, 1000);
BENCHMARK_CAPTURE(parse, line_new_sensors, "", "", "meters,site=north,id={0} a={2},b={4},c={7} {1}\n", 1'000'000);
BENCHMARK_CAPTURE(parse, line_long_floats, "", "", "m,id={0} a={2:.15f},b={3:.14f},c={7:.15f} {1}\n", 1000);
BENCHMARK_CAPTURE(parse, line_long_integers, "", "", "m,id={0} a={1}i,b={1}{4}i,c=t {1}\n", 1000);
BENCHMARK_CAPTURE(parse, line_refused, "", "", "m,id={0} v=x{2}\n", 1000);
BENCHMARK_CAPTURE(parse, json, "", "", kJson, 1000);
BENCHMARK_CAPTURE(parse, json_narrow, "", "", kNarrowJson, 1000);
BENCHMARK_CAPTURE(parse, senml, "format=senml", "",
                  R"([{{"bn":"{0}","bt":{1},"n":"a","v":{2}}},{{"n":"b","v":{3}}},{{"n":"c","v":{4}}}])", 1000);
BENCHMARK_CAPTURE(parse, csv, "format=csv", "sensor,time,a,b,c,d,e,f\n", "truck_{0},{1},{2},{3},{4},{5},{6},{7}\n",
                  1000);
BENCHMARK_CAPTURE(parse, csv_spreadsheet, "format=csv&tz=Europe/Paris", "sensor;time;a;b\n",
                  "{0};13.06.2024 12:{8:02}:{9:02};{4},{5};{6}\n", 30);
BENCHMARK_CAPTURE(parse, csv_wide, "format=csv&shape=wide", "time,a,b,c,d,e,f\n", "{1},{2},{3},{4},{5},{6},{7}\n", 1);
BENCHMARK_CAPTURE(parse_messages, line, "air,room=lab temperature=21.5 1700000000");
BENCHMARK_CAPTURE(parse_messages, line_untimed, "air,room=lab temperature=21.5");
BENCHMARK_CAPTURE(parse_messages, json, R"({"sensor":"lab","time":1700000000,"temperature":21.5})");
BENCHMARK_CAPTURE(
    parse_messages, csv,
    "time,sensor,temperature,humidity,pressure,wind,rain,battery\n1700000000,\"roof\",21.5,48,1013.2,3,0,97\n",
    "format=csv");

}  // namespace
}  // namespace weft
