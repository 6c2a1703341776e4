#include "tools/benchmark/load/generators.hpp"

#include <array>
#include <map>
#include <numbers>
#include <numeric>
#include <stdexcept>
#include <string>
#include <vector>

#include <fmt/format.h>

#include "tools/benchmark/load/fleet.hpp"
#include "tools/benchmark/load/house.hpp"
#include "tools/benchmark/load/random.hpp"

namespace weft::load {
namespace {

constexpr std::int64_t kMillisecond = kSecond / 1000;
constexpr std::int64_t kHour = 3600 * kSecond;

std::vector<std::string> numbered(std::string_view prefix, std::size_t count) {
  std::vector<std::string> names(count);
  for (std::size_t i = 0; i < count; ++i) names[i] = fmt::format("{}{}", prefix, i);
  return names;
}

/// Has the sensors report in turn, once each `interval_ns`. `fill(sensor, reading)` supplies the fields.
template <typename Fill>
void in_rounds(const Extent& extent, const std::vector<std::string>& tags, std::int64_t interval_ns,
               const ReadingSink& sink, Fill fill) {
  for (std::int64_t step = 0; step < extent.steps; ++step) {
    for (std::size_t sensor = 0; sensor < extent.sensors; ++sensor) {
      Reading reading{"readings", tags[sensor], extent.start_ns + step * interval_ns, {}};
      fill(sensor, reading);
      sink(reading);
    }
  }
}

/// The climate of one room.
struct Room {
  Walk temperature{21, 15, 30}, humidity{45, 20, 80}, co2{600, 400, 2000};

  void report(Random& random, Reading& reading) {
    reading.fields = {{"temperature", cut(temperature.move(random.between(-0.1, 0.1)), 100)},
                      {"humidity", cut(humidity.move(random.between(-0.5, 0.5)), 10)},
                      {"co2", cut(co2.move(random.between(-15, 15)), 1)}};
  }
};

/// Rooms that report in rounds. `adjust(sensor, reading)` may move each reading.
template <typename Adjust>
void rooms(const Extent& extent, std::int64_t interval_ns, const ReadingSink& sink, Adjust adjust) {
  Random random;
  std::vector<Room> states(extent.sensors);
  std::vector<std::string> tags(extent.sensors);
  for (std::size_t i = 0; i < tags.size(); ++i) tags[i] = fmt::format("building=b{},room=r{}", i / 100, i);
  in_rounds(extent, tags, interval_ns, sink, [&](std::size_t sensor, Reading& reading) {
    states[sensor].report(random, reading);
    adjust(sensor, reading);
  });
}

/// The fleet's table `readings` alone, for the formats that carry one table a request.
void trucks(const Extent& extent, const ReadingSink& sink) {
  generate_fleet(extent, [&](const Reading& reading) {
    if (reading.table == "readings") sink(reading);
  });
}

/// Ten tags and ten integer percentages every 10 s, like TSBS's `cpu-only`.
void hosts(const Extent& extent, const ReadingSink& sink) {
  constexpr std::array kColumns{"usage_user", "usage_system",  "usage_idle",  "usage_nice",  "usage_iowait",
                                "usage_irq",  "usage_softirq", "usage_steal", "usage_guest", "usage_guest_nice"};
  Random random;
  std::vector<std::string> tags(extent.sensors);
  std::vector<Walk> usage;
  for (std::size_t i = 0; i < tags.size(); ++i) {
    tags[i] = fmt::format(
        "hostname=host_{0},region=region-{1},datacenter=region-{1}-zone{2},rack={3},os=Debian{4},arch=x64,team=t{5},"
        "service={6},service_version={7},service_environment=production",
        i, i % 9, i / 9 % 3, random.below(100), 10 + i % 3, i % 4, i % 20, i % 2);
    for (std::size_t c = 0; c < kColumns.size(); ++c) usage.push_back({random.between(0, 100), 0, 100});
  }
  in_rounds(extent, tags, 10 * kSecond, sink, [&](std::size_t host, Reading& reading) {
    Walk* walk = &usage[host * kColumns.size()];
    for (const char* column : kColumns) {
      reading.fields.push_back({column, static_cast<std::int64_t>(walk++->move(random.normal()))});
    }
  });
}

/// Rooms that report six values each minute, each at its own phase and up to 20 ms late.
void building(const Extent& extent, const ReadingSink& sink) {
  Random random;
  std::vector<std::int64_t> phases_ms(extent.sensors);
  for (auto& phase : phases_ms) phase = static_cast<std::int64_t>(random.below(60'000 - 20));
  std::ranges::sort(phases_ms);
  std::vector<Walk> lux(extent.sensors, {300, 0, 1000});
  std::vector<Walk> valves(extent.sensors, {50, 0, 100});
  std::vector<Walk> people(extent.sensors, {0, 0, 8});
  rooms(extent, 60 * kSecond, sink, [&](std::size_t sensor, Reading& reading) {
    reading.time_ns += (phases_ms[sensor] + static_cast<std::int64_t>(random.below(20))) * kMillisecond;
    reading.fields.push_back({"lux", cut(lux[sensor].move(random.between(-10, 10)), 1)});
    reading.fields.push_back({"valve", cut(valves[sensor].move(random.between(-1, 1)), 1)});
    reading.fields.push_back({"people", static_cast<std::int64_t>(people[sensor].move(random.between(-0.3, 0.3)))});
  });
}

/// Three axes of acceleration at 1 kHz: a tone for each sensor, with noise.
void vibration(const Extent& extent, const ReadingSink& sink) {
  Random random;
  in_rounds(extent, numbered("machine=m", extent.sensors), kMillisecond, sink,
            [&](std::size_t sensor, Reading& reading) {
              const double seconds = static_cast<double>(reading.time_ns - extent.start_ns) / kSecond;
              double angle = 2 * std::numbers::pi * (24.7 + 3.1 * static_cast<double>(sensor)) * seconds;
              for (const char* axis : {"x", "y", "z"}) {
                reading.fields.push_back({axis, cut(std::sin(angle++) + 0.02 * random.normal(), 1000)});
              }
            });
}

/// Rooms that report each hour.
void slow(const Extent& extent, const ReadingSink& sink) {
  rooms(extent, kHour, sink, [](std::size_t, Reading&) {});
}

/// Rooms that report each day.
void daily(const Extent& extent, const ReadingSink& sink) {
  rooms(extent, 24 * kHour, sink, [](std::size_t, Reading&) {});
}

/// Controllers that report a thousand columns each second.
void controllers(const Extent& extent, const ReadingSink& sink) {
  Random random;
  const auto columns = numbered("c", 1000);
  std::vector<Walk> levels(extent.sensors * columns.size(), {50, 0, 100});
  in_rounds(extent, numbered("plc=p", extent.sensors), kSecond, sink, [&](std::size_t sensor, Reading& reading) {
    Walk* level = &levels[sensor * columns.size()];
    for (const std::string& column : columns) {
      reading.fields.push_back({column, cut(level++->move(random.between(-0.3, 0.3)), 10)});
    }
  });
}

/// Four columns of floats that use every bit.
void floats(const Extent& extent, const ReadingSink& sink) {
  Random random;
  in_rounds(extent, numbered("probe=p", extent.sensors), 10 * kSecond, sink, [&](std::size_t, Reading& reading) {
    for (const char* column : {"a", "b", "c", "d"}) reading.fields.push_back({column, 100 + 10 * random.normal()});
  });
}

/// A state out of a few, and a message that hardly ever repeats.
void strings(const Extent& extent, const ReadingSink& sink) {
  constexpr std::array<std::string_view, 4> kStates{"idle", "running", "blocked", "offline"};
  Random random;
  std::string message;
  in_rounds(extent, numbered("line=l", extent.sensors), 10 * kSecond, sink, [&](std::size_t, Reading& reading) {
    message = fmt::format("job {:x} finished", random.below(1 << 30));
    reading.fields = {{"state", kStates[random.below(kStates.size())]}, {"message", std::string_view(message)}};
  });
}

/// 2,000 columns. Each sensor has 20 of them, and reports about five at a time.
void sparse(const Extent& extent, const ReadingSink& sink) {
  Random random;
  const auto columns = numbered("c", 2000);
  in_rounds(extent, numbered("unit=u", extent.sensors), 10 * kSecond, sink, [&](std::size_t sensor, Reading& reading) {
    for (std::size_t own = random.below(4); own < 20; own += 2 + random.below(5)) {
      reading.fields.push_back({columns[(sensor * 7 + own * 101) % columns.size()], cut(random.between(0, 100), 10)});
    }
  });
}

/// A column for each sensor, as when a plant's points are named in the field. The first also relays half of the rest.
void points(const Extent& extent, const ReadingSink& sink) {
  Random random;
  const auto columns = numbered("c", extent.sensors);
  in_rounds(extent, numbered("point=p", extent.sensors), 10 * kSecond, sink, [&](std::size_t sensor, Reading& reading) {
    for (std::size_t column = sensor; column <= (sensor == 0 ? columns.size() / 2 : sensor); ++column) {
      reading.fields.push_back({columns[column], cut(random.between(0, 100), 10)});
    }
  });
}

/// A table for each sensor.
void tables(const Extent& extent, const ReadingSink& sink) {
  const auto names = numbered("t", extent.sensors);
  rooms(extent, 10 * kSecond, sink, [&](std::size_t sensor, Reading& reading) { reading.table = names[sensor]; });
}

/// Rooms that each send their readings in an order of their own.
void shuffled(const Extent& extent, const ReadingSink& sink) {
  constexpr std::int64_t kInterval = 10 * kSecond;
  Random random;
  std::vector<std::int64_t> order(extent.steps);
  std::iota(order.begin(), order.end(), 0);
  for (std::size_t left = order.size(); left > 1; --left) std::swap(order[left - 1], order[random.below(left)]);
  rooms(extent, kInterval, sink, [&](std::size_t sensor, Reading& reading) {
    const auto step = static_cast<std::size_t>((reading.time_ns - extent.start_ns) / kInterval);
    reading.time_ns = extent.start_ns + order[(step + sensor * 7919) % order.size()] * kInterval;
  });
}

/// Rooms whose every other round is a week old.
void backfill(const Extent& extent, const ReadingSink& sink) {
  constexpr std::int64_t kInterval = 10 * kSecond;
  rooms(extent, kInterval, sink, [&](std::size_t, Reading& reading) {
    if ((reading.time_ns - extent.start_ns) / kInterval % 2 == 1) reading.time_ns -= kHour * 24 * 7;
  });
}

}  // namespace

void run_generator(std::string_view name, const Extent& extent, const ReadingSink& sink) {
  static const std::map<std::string_view, void (*)(const Extent&, const ReadingSink&)> generators{
      {"fleet", generate_fleet},
      {"trucks", trucks},
      {"hosts", hosts},
      {"building", building},
      {"vibration", vibration},
      {"slow", slow},
      {"floats", floats},
      {"strings", strings},
      {"sparse", sparse},
      {"tables", tables},
      {"shuffled", shuffled},
      {"backfill", backfill},
      {"daily", daily},
      {"controllers", controllers},
      {"points", points},
      {"house", generate_house},
      {"dense_house", generate_dense_house},
      {"changes", generate_changes}};
  const auto found = generators.find(name);
  if (found == generators.end()) throw std::invalid_argument(fmt::format("no generator is named {}", name));
  found->second(extent, sink);
}

}  // namespace weft::load
