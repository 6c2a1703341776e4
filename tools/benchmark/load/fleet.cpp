#include "tools/benchmark/load/fleet.hpp"

#include <array>
#include <map>
#include <set>
#include <string>
#include <vector>

#include <fmt/format.h>

#include "tools/benchmark/load/random.hpp"

namespace weft::load {
namespace {

struct Model {
  std::string_view name;
  double load_capacity;
  double fuel_capacity;
  double nominal_fuel_consumption;
};

constexpr std::array<Model, 3> kModels{{{"S-2", 1500, 150, 12}, {"M-200", 2000, 200, 15}, {"L-5000", 5000, 300, 19}}};
constexpr std::array kRegions{"North", "East", "South", "West"};
constexpr std::array kVersions{"v1.0", "v1.5", "v2.0", "v2.3"};
constexpr std::size_t kTagCount = 5;

class Truck {
 public:
  Truck(std::size_t number, Random& random)
      : model_(kModels[random.below(kModels.size())]),
        latitude_{random.between(0, 90), -90, 90},
        longitude_{random.between(0, 180), -180, 180},
        elevation_{random.between(0, 500), 0, 5000},
        heading_{random.between(0, 360), 0, 360} {
    const std::array<std::string, kTagCount> tags{
        fmt::format("name=truck_{}", number), fmt::format("fleet={}", kRegions[random.below(kRegions.size())]),
        fmt::format("driver=crew{}", random.below(6)), fmt::format("model={}", model_.name),
        fmt::format("device_version={}", kVersions[random.below(kVersions.size())])};
    for (std::size_t lost = 0; lost <= kTagCount; ++lost) {
      for (std::size_t i = 0; i < kTagCount; ++i) {
        if (i != lost) tags_[lost] += (tags_[lost].empty() ? "" : ",") + tags[i];
      }
    }
  }

  Reading position(std::int64_t time_ns, Random& random) {
    const auto drift = [&](Walk& walk, double step) { return walk.move(random.between(-step, step)); };
    return report("readings", time_ns, random,
                  {{"latitude", cut(drift(latitude_, 0.005), 1e5)},
                   {"longitude", cut(drift(longitude_, 0.005), 1e5)},
                   {"elevation", cut(drift(elevation_, 10), 1)},
                   {"velocity", cut(drift(velocity_, 10), 1)},
                   {"heading", cut(drift(heading_, 5), 1)},
                   {"grade", cut(drift(grade_, 5), 1)},
                   {"fuel_consumption", cut(drift(consumption_, 5), 10)}});
  }

  Reading diagnostics(std::int64_t time_ns, double load, Random& random) {
    if (fuel_.move(random.between(-0.001, 0)) == 0) fuel_.position = 1;
    return report("diagnostics", time_ns, random,
                  {{"fuel_state", cut(fuel_.position, 10)},
                   {"current_load", load},
                   {"status", static_cast<std::int64_t>(status_.move(random.normal()))}});
  }

 private:
  Reading report(std::string_view table, std::int64_t time_ns, Random& random,
                 std::initializer_list<Field> measured) const {
    Reading reading{table,
                    tags_[random.chance(0.0054) ? random.below(kTagCount) : kTagCount],
                    time_ns,
                    {{"load_capacity", model_.load_capacity},
                     {"fuel_capacity", model_.fuel_capacity},
                     {"nominal_fuel_consumption", model_.nominal_fuel_consumption}}};
    auto& fields = reading.fields;
    fields.insert(fields.end(), measured);
    if (random.chance(0.093)) fields.erase(fields.begin() + random.below(fields.size()));
    return reading;
  }

  Model model_;
  std::array<std::string, kTagCount + 1> tags_;  // Entry i lacks tag i; the last is whole.
  Walk latitude_, longitude_, elevation_, heading_;
  Walk velocity_{0, 0, 100}, grade_{0, 0, 100}, consumption_{25, 0, 50}, fuel_{1, 0, 1}, status_{0, 0, 5};
};

/// Loses some reports and lets later ones overtake others, singly and in batches of ten.
class PoorLink {
 public:
  PoorLink(const ReadingSink& sink, Random& random) : sink_(sink), random_(random) {}

  void send(const Reading& reading) {
    if (sent_++ % 10 == 0) {
      batch_lost_ = random_.chance(0.01);
      batch_due_ = random_.chance(0.04) ? sent_ + 20 + 10 * random_.below(2) : 0;
    }
    deliver_until(sent_);
    if (batch_lost_ || random_.chance(0.091)) return;
    if (batch_due_ != 0) {
      held_.emplace(batch_due_, reading);
    } else if (random_.chance(0.2)) {
      held_.emplace(sent_ + 4 + random_.below(18), reading);
    } else {
      sink_(reading);
    }
  }

  void deliver_until(std::size_t position) {
    for (; !held_.empty() && held_.begin()->first <= position; held_.erase(held_.begin())) sink_(held_.begin()->second);
  }

 private:
  const ReadingSink& sink_;
  Random& random_;
  std::multimap<std::size_t, Reading> held_;  // By the position at which each arrives.
  std::size_t sent_ = 0;
  std::size_t batch_due_ = 0;
  bool batch_lost_ = false;
};

}  // namespace

void generate_fleet(const Extent& extent, const ReadingSink& sink) {
  Random random;
  std::vector<Truck> trucks;
  trucks.reserve(extent.sensors);
  for (std::size_t number = 0; number < extent.sensors; ++number) trucks.emplace_back(number, random);

  PoorLink link(sink, random);
  for (std::int64_t step = 0; step < extent.steps; ++step) {
    const std::int64_t time_ns = extent.start_ns + step * 10 * kSecond;
    const double load = cut(random.between(0, 5000), 1);  // In TSBS too, every truck reports the same load at one time.
    // Two like trucks that both lose their name at once would write the same cells, and either might win.
    std::set<std::pair<std::string_view, std::string_view>> nameless;
    const auto send = [&](const Reading& reading) {
      if (reading.tags.starts_with("name=") || nameless.emplace(reading.table, reading.tags).second) link.send(reading);
    };
    for (Truck& truck : trucks) send(truck.position(time_ns, random));
    for (Truck& truck : trucks) send(truck.diagnostics(time_ns, load, random));
  }
  link.deliver_until(SIZE_MAX);
}

}  // namespace weft::load
