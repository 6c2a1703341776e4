#include <array>
#include <chrono>
#include <cmath>
#include <numbers>
#include <random>
#include <thread>

#include "store/model/error.hpp"
#include "store/model/time_grammar.hpp"
#include "tools/weft/command.hpp"
#include "tools/weft/terminal.hpp"
#include "tools/weft/uploader.hpp"

namespace weft {
namespace {

constexpr std::array<std::string_view, 3> kSites{"greenhouse", "office", "warehouse"};
constexpr unsigned kSensorsPerSite = 4;
constexpr Duration kHistory = kDay;

/// Made-up climate sensors. One of them fell silent three hours before the start.
class DemoFleet {
 public:
  explicit DemoFleet(Time start) : start_(start) {}

  void add_readings(Time time, Batch& batch) {
    const uint32_t table = batch.add_table({});
    const auto add = [&](std::string_view column, const Value& value) {
      batch.add_cell(batch.add_column(table, column), value);
    };
    const auto tenths = [](double number) { return Value::of_float(std::round(number * 10) / 10); };
    const double daylight = -std::cos(2 * std::numbers::pi * static_cast<double>(time % kDay) / kDay);
    for (unsigned i = 0; i < drifts_.size(); ++i) {
      if (i == drifts_.size() - 1 && time > start_ - 3 * kHour) continue;
      const unsigned site = i / kSensorsPerSite;
      drifts_[i] = 0.98 * drifts_[i] + noise_(random_);
      const double temperature = 24.0 - 4 * site + 0.5 * (i % kSensorsPerSite) + daylight * 6 / (site + 1) + drifts_[i];
      add("temperature", tenths(temperature));
      add("humidity", tenths(95 - 1.8 * temperature + 2 * noise_(random_)));
      add("battery", Value::of_int(std::max<int64_t>(5, 95 - 4 * i - (time - start_ + kHistory) / (6 * kHour))));
      add("fan", Value::of_string(temperature > 26 ? "on" : "off"));
      const std::string id = fmt::format("name={}-{},site={}", kSites[site], i % kSensorsPerSite + 1, kSites[site]);
      batch.end_row(batch.add_sensor(table, id), time, i + 1);
    }
  }

 private:
  Time start_;
  std::minstd_rand random_;
  std::normal_distribution<double> noise_{0, 0.1};
  std::array<double, kSites.size() * kSensorsPerSite> drifts_{};
};

ExitCode run(const Parameters& arguments) {
  const std::string space(arguments.one("namespace").value_or("demo"));
  const Time start = system_time() / kSecond * kSecond;
  const auto length = arguments.one("for");
  const Time end = length ? shifted(start, parse_duration(*length)) : kMaxTime;
  DemoFleet fleet(start);
  Uploader uploader(arguments, kMinute);
  Batch batch;
  const auto send = [&](Time time) {
    batch.clear();
    fleet.add_readings(time, batch);
    uploader.send(space, batch);
  };
  const auto flush = [&] {
    uploader.finish();
    const Report report = uploader.take_report();
    if (!report.refusals.empty()) throw Error(Fault::Invalid, report.refusals[0].reason);
  };
  for (Time time = (start - kHistory) / kMinute * kMinute; time < start; time += kMinute) send(time);
  flush();
  tell(
      fmt::format("Wrote a day of made-up readings to the namespace {}, and adding more each second. Watch them at {}/",
                  in_quotes(space), uploader.url()));
  for (Time time = start; time < end; time += kSecond) {
    std::this_thread::sleep_for(std::chrono::nanoseconds(time - system_time()));
    send(time);
    flush();
  }
  return ExitCode::Done;
}

}  // namespace

Command demo_command() {
  return {"demo",
          "Feed the daemon a small made-up fleet, live, until interrupted",
          "  weft demo\n"
          "  weft demo --for 0s && weft query --namespace demo --latest",
          {},
          {{"namespace", "NAME", "Where to write (default: demo)"}, {"for", "DURATION", "Stop after this long"}},
          run};
}

}  // namespace weft
