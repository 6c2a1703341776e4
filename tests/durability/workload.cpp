#include "tests/durability/workload.hpp"

#include <algorithm>

namespace weft {
namespace {

/// Times lie on the days before now, and so in several windows.
constexpr int kDays = 6;

/// Its readings give way to summaries. Each is alone in its hour, and later than all before it.
const TableName kHourly{"home", "hourly"};

bool is_cell(const std::string& key) { return std::ranges::count(key, '|') == 3; }
bool is_attribute(const std::string& key) { return key.find("room of ") != std::string::npos; }
Time time_in(const std::string& key) { return std::stoll(key.substr(key.rfind('|') + 1)); }
/// What the keys of its sensor's cells start with.
std::string cells_of_attribute(std::string key) { return key.erase(key.find("room of "), 8) + '|'; }
Time random_time(Random& random) { return StillClock::kNow - static_cast<Time>(random() % kDays) * kDay; }
std::string random_sensor(Random& random) { return fmt::format("s{}", random() % 7); }

TableName random_table(Random& random) {
  const uint64_t choice = random() % 4;
  return {choice == 0 ? "farm" : "home", choice == 1 ? "water" : "air"};
}

Facts creation(const TableName& table) { return {{table.space + '/', "exists"}, {key_of(table), "exists"}}; }

Facts cells_before(Time end, Facts facts) {
  std::erase_if(facts, [&](const auto& fact) { return !is_cell(fact.first) || time_in(fact.first) >= end; });
  return facts;
}

Step delete_step(const Expectation& expected, const TableName& table, Random& random) {
  const std::string sensor = random_sensor(random);
  const Time last = random_time(random);
  Facts changes = cells_before(last + 1, expected.removal(key_of(table) + sensor));
  return {"delete", changes, [=](SimulatedStore& store) { store.erase(table, {.ids = {sensor}}, {kMinTime, last}); }};
}

/// What a retention hid stays gone once it is lifted.
Step expire_step(const Expectation& expected, const TableName& table, Random& random) {
  const Time first_kept = random_time(random);
  Facts changes = cells_before(first_kept, expected.removal(key_of(table)));
  changes.merge(creation(table));
  return {"expire", changes, [=](SimulatedStore& store) {
            store.configure(table,
                            [&](TableSettings& settings) { settings.retention = StillClock::kNow - first_kept + 1; });
            store.configure(table, [](TableSettings& settings) { settings.retention.reset(); });
          }};
}

/// Of the sensor `clock`, which is never deleted.
Time last_hourly_time(const Expectation& expected) {
  const Facts cells = expected.removal(key_of(kHourly) + "clock|");
  return cells.empty() ? StillClock::kNow - 1000 * kHour : time_in(cells.rbegin()->first);
}

Step step_that_writes(const std::vector<Cell>& cells) {
  Step step{"write", {}, [cells](SimulatedStore& store) { store.write(cells); }};
  for (const Cell& cell : cells) {
    step.changes.merge(creation(cell.table));
    step.changes[cell.key()] = cell.value;
  }
  return step;
}

/// Moves a sensor or a column that has cells, and merges it with any of its new name.
Step rename_step(const Expectation& expected, const TableName& table, Random& random) {
  const std::string start = key_of(table);
  const Facts known = expected.known(start);
  Facts cells = cells_before(kMaxTime, known);
  const auto sensor_in = [&](const std::string& key) {
    return key.substr(start.size(), key.find('|', start.size()) - start.size());
  };
  std::erase_if(cells, [&](const auto& cell) { return sensor_in(cell.first) == "clock"; });
  if (cells.empty()) return write_step(random);
  const std::string sensor =
      sensor_in(std::next(cells.begin(), static_cast<ptrdiff_t>(random() % cells.size()))->first);
  const std::string own = cells.lower_bound(start + sensor + '|')->first.substr(start.size() + sensor.size() + 1);
  const bool is_of_column = random() % 3 == 0;
  const std::string from = is_of_column ? own.substr(0, own.find('|')) : sensor;
  const std::string to = is_of_column ? fmt::format("c{}", random() % 4) : random_sensor(random);
  if (from == to) return write_step(random);

  const std::string stem = is_of_column ? start + sensor + '|' : start;
  Facts changes;
  const auto move = [&](const std::string& old_key, const std::string& new_key) {
    changes[old_key] = "";
    if (!known.contains(new_key)) changes[new_key] = known.at(old_key);
  };
  for (const auto& cell : expected.known(stem + from + '|'))
    move(cell.first, stem + to + cell.first.substr(stem.size() + from.size()));
  if (!is_of_column && known.contains(start + "room of " + from))
    move(start + "room of " + from, start + "room of " + to);
  const auto choose = [=](const TableView& view) {
    return Renaming{view.sensors({.ids = {sensor}}), is_of_column ? view.find_column(from) : std::nullopt, to, true};
  };
  return {"rename", changes, [=](SimulatedStore& store) { store->rename(table, choose, false); }};
}

Step hourly_step(const Expectation& expected, Random& random) {
  const Time last = last_hourly_time(expected);
  const uint64_t choice = random() % 10;
  if (choice >= 8) return rename_step(expected, kHourly, random);
  if (choice < 4) {
    std::vector<Cell> cells;
    for (const Time time : {last + kHour, last + 2 * kHour}) {
      for (const std::string& sensor : {std::string("clock"), random_sensor(random)})
        cells.push_back({kHourly, sensor, "c", time, std::to_string(random() % 1000)});
    }
    return step_that_writes(cells);
  }
  if (choice == 4) return delete_step(expected, kHourly, random);
  const Duration retention = StillClock::kNow - last - static_cast<Duration>(random() % 2) * kHour;
  return {"summarise", creation(kHourly), [=](SimulatedStore& store) {
            store.configure(kHourly, [&](TableSettings& settings) {
              settings.retention = retention;
              if (!settings.summary) settings.summary.emplace();
            });
            store.configure(kHourly, [](TableSettings& settings) { settings.retention.reset(); });
          }};
}

Step settings_step(const TableName& table, Random& random) {
  const Duration ahead = static_cast<Duration>(1 + random() % 2) * kDay;
  Facts changes = creation(table);
  changes[key_of(table) + "max_future"] = std::to_string(ahead);
  return {"configure", changes, [=](SimulatedStore& store) {
            store.configure(table, [&](TableSettings& settings) { settings.max_future = ahead; });
          }};
}

Step attribute_step(const TableName& table, Random& random) {
  const std::string sensor = random_sensor(random);
  const std::string room = std::to_string(random() % 1000);
  return {"attribute", {{key_of(table) + "room of " + sensor, room}}, [=](SimulatedStore& store) {
            store->set_attributes(table, sensor, {{"room", room}});
          }};
}

}  // namespace

Expectation::Expectation(const Facts& known) { acknowledge(known); }

void Expectation::attempt(const Facts& changes) {
  attempted_cells_.clear();
  for (const auto& [key, value] : changes) {
    std::set<std::string>& values = allowed_.try_emplace(key, std::set<std::string>{""}).first->second;
    if (values.insert(value).second && (is_cell(key) || is_attribute(key))) attempted_cells_[key] = value;
    if (values.size() > 2) attempted_cells_.erase(key);
  }
  // A sensor that is left with no readings loses its attributes.
  for (auto& [key, values] : allowed_) {
    if (!is_attribute(key)) continue;
    const Facts cells = removal(cells_of_attribute(key));
    const auto may_be_absent = [this](const auto& cell) { return allowed_.at(cell.first).contains(""); };
    if (std::ranges::all_of(cells, may_be_absent)) values.insert("");
  }
}

void Expectation::acknowledge(const Facts& changes) {
  attempted_cells_.clear();
  for (const auto& [key, value] : changes) value.empty() ? void(allowed_.erase(key)) : void(allowed_[key] = {value});
  std::vector<std::string> orphans;
  for (const auto& entry : allowed_) {
    if (is_attribute(entry.first) && removal(cells_of_attribute(entry.first)).empty()) orphans.push_back(entry.first);
  }
  for (const std::string& key : orphans) allowed_.erase(key);
}

Facts Expectation::known(const std::string& prefix) const {
  Facts facts = removal(prefix);
  for (auto& [key, value] : facts) {
    if (allowed_.at(key).size() > 1) return {};
    value = *allowed_.at(key).begin();
  }
  std::erase_if(facts, [](const auto& fact) { return fact.second.empty(); });
  return facts;
}

Facts Expectation::removal(const std::string& prefix) const {
  Facts changes;
  for (const auto& entry : allowed_) {
    if (entry.first.starts_with(prefix)) changes[entry.first] = "";
  }
  return changes;
}

std::string Expectation::objection(const Facts& found) const {
  const auto value_of = [&](const std::string& key) { return found.contains(key) ? found.at(key) : ""; };
  for (const auto& [key, value] : found) {
    if (!allowed_.contains(key)) return fmt::format("{} is {}, and should be absent", key, value);
  }
  for (const auto& [key, values] : allowed_) {
    if (!values.contains(value_of(key)))
      return fmt::format("{} is '{}', not '{}'", key, value_of(key), *values.rbegin());
  }
  const size_t done =
      std::ranges::count_if(attempted_cells_, [&](const auto& cell) { return value_of(cell.first) == cell.second; });
  return done == 0 || done == attempted_cells_.size() ? "" : "a step took effect in part";
}

Step write_step(Random& random) {
  std::vector<Cell> cells(1 + random() % 8);
  for (Cell& cell : cells) {
    cell = {random_table(random), random_sensor(random), fmt::format("c{}", random() % 3), random_time(random),
            std::to_string(random() % 1'000'000'000)};
    if (random() % 24 == 0) cell.value.insert(0, 5000, 'x');  // A commit of several pages.
  }
  return step_that_writes(cells);
}

Step random_step(const Expectation& expected, Random& random) {
  const TableName table = random_table(random);
  const uint64_t choice = random() % 36;
  if (choice >= 33) return attribute_step(table, random);
  if (choice >= 30) return rename_step(expected, table, random);
  if (choice >= 24) return hourly_step(expected, random);
  if (choice < 12) return write_step(random);
  if (choice < 15) return delete_step(expected, table, random);
  if (choice < 17) return {"compaction", {}, [](SimulatedStore& store) { store->compact(); }};
  if (choice < 19) return settings_step(table, random);
  if (choice == 19) return {"flush", {}, [](SimulatedStore& store) { store->flush(); }};
  if (choice == 20) return expire_step(expected, table, random);
  if (choice == 21) return rename_step(expected, table, random);
  if (choice == 22) {
    return {"drop table", expected.removal(key_of(table)), [=](SimulatedStore& store) { store->drop_table(table); }};
  }
  return {"drop namespace", expected.removal(table.space + '/'),
          [=](SimulatedStore& store) { store->drop_namespace(table.space); }};
}

}  // namespace weft
