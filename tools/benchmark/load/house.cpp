#include "tools/benchmark/load/house.hpp"

#include <array>
#include <cmath>
#include <functional>
#include <numbers>
#include <queue>
#include <string>
#include <utility>
#include <vector>

#include <fmt/format.h>

#include "tools/benchmark/load/random.hpp"

namespace weft::load {
namespace {

constexpr std::int64_t kStepSeconds = 30;
constexpr double kDaySeconds = 86'400;

enum class Kind { Thermometer, Power, Meter, Switch };
constexpr std::array kDomains{"sensor", "sensor", "meter", "switch"};  // By kind.

/// What one sensor measures. Times are in seconds from the start.
class Device {
 public:
  Device(std::size_t number, Random& random)
      : kind_(static_cast<Kind>(number % kDomains.size())),
        tags_(fmt::format("domain={},entity_id=e{}", kDomains[number % kDomains.size()], number)),
        idle_watts_(random.between(2, 40)),
        busy_watts_(random.between(100, 2000)),
        kilowatt_hours_(random.between(1000, 20'000)) {}

  [[nodiscard]] const std::string& tags() const { return tags_; }

  double read(double time, Random& random) {
    const double elapsed = time - std::exchange(last_time_, time);
    if (random.chance(elapsed / (is_on_ ? 1200 : 4800))) is_on_ = !is_on_;
    if (kind_ == Kind::Switch) return is_on_ ? 1 : 0;
    if (kind_ == Kind::Thermometer) {
      const double sun = 2 * std::sin(2 * std::numbers::pi * time / kDaySeconds);
      return cut(celsius_.move(random.between(-0.01, 0.01) * std::sqrt(elapsed)) + sun, 10);
    }
    const double watts = (is_on_ ? busy_watts_ : idle_watts_) * random.between(0.98, 1.02);
    return kind_ == Kind::Power ? cut(watts, 10) : cut(kilowatt_hours_ += watts * elapsed / 3.6e6, 1000);
  }

  /// The same for a reading that a change has set off, which never repeats the last one.
  double read_change(double time, Random& random) {
    if (kind_ == Kind::Switch) return (is_on_ = !is_on_) ? 1 : 0;
    if (kind_ == Kind::Meter) return cut(kilowatt_hours_ += 0.01, 100);
    double value = read(time, random);
    if (value == last_value_) value = std::round(value * 10 + (random.chance(0.5) ? 1 : -1)) / 10;
    return last_value_ = value;
  }

 private:
  Kind kind_;
  std::string tags_;
  double idle_watts_;
  double busy_watts_;
  double kilowatt_hours_;
  Walk celsius_{21, 16, 26};
  bool is_on_ = false;
  double last_time_ = 0;
  double last_value_ = 0;
};

/// Has the devices report in the order of their times, which `next_time(sensor)` gives in turn.
template <typename NextTime>
void report(const Extent& extent, Random& random, std::int64_t resolution_ns, double (Device::*read)(double, Random&),
            const ReadingSink& sink, NextTime next_time) {
  using Due = std::pair<double, std::size_t>;
  std::priority_queue<Due, std::vector<Due>, std::greater<>> due;
  std::vector<Device> devices;
  for (std::size_t sensor = 0; sensor < extent.sensors; ++sensor) {
    devices.emplace_back(sensor, random);
    due.emplace(next_time(sensor), sensor);
  }
  while (!due.empty() && due.top().first < static_cast<double>(extent.steps * kStepSeconds)) {
    const auto [time, sensor] = due.top();
    due.pop();
    const std::int64_t time_ns = static_cast<std::int64_t>(time * kSecond) / resolution_ns * resolution_ns;
    Device& device = devices[sensor];
    sink({"state", device.tags(), extent.start_ns + time_ns, {{"value", (device.*read)(time, random)}}});
    due.emplace(next_time(sensor), sensor);
  }
}

void report_steadily(const Extent& extent, double period, const ReadingSink& sink) {
  Random random;
  std::vector<double> periods;
  std::vector<double> ticks;
  for (std::size_t sensor = 0; sensor < extent.sensors; ++sensor) {
    periods.push_back(period * (1 + random.between(-50e-6, 50e-6)));
    ticks.push_back(random.between(-period, 0));
  }
  report(extent, random, kSecond / 1000, &Device::read, sink, [&](std::size_t sensor) {
    double& tick = ticks[sensor];
    tick += periods[sensor] * (random.chance(0.001) ? 2 : 1);  // A report is lost.
    if (random.chance(period / (7 * kDaySeconds))) tick += random.between(0, 120);
    return tick + random.between(0, 0.08);
  });
}

}  // namespace

void generate_house(const Extent& extent, const ReadingSink& sink) { report_steadily(extent, kStepSeconds, sink); }

void generate_dense_house(const Extent& extent, const ReadingSink& sink) {
  report_steadily(extent, kStepSeconds / 10.0, sink);
}

void generate_changes(const Extent& extent, const ReadingSink& sink) {
  constexpr std::array kMedianGapSeconds{60.0, 4.5, 25.0, 900.0};  // By kind. In all, about a reading a step.
  Random random;
  std::vector<double> times(extent.sensors);
  report(extent, random, kSecond / 1'000'000, &Device::read_change, sink, [&](std::size_t sensor) {
    return times[sensor] +=
           0.01 + kMedianGapSeconds[sensor % kMedianGapSeconds.size()] * std::exp(1.2 * random.normal());
  });
}

}  // namespace weft::load
