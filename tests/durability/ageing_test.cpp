#include <deque>

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "store/summary_view.hpp"
#include "tests/durability/simulated_store.hpp"

namespace weft {
namespace {

/// Its sensors and columns come and go, and a retention clears up after them.
const TableName kTrips{"fleet", "trips"};
/// Its owner deletes what is old, each week.
const TableName kMeters{"home", "meters"};
/// It keeps the last few versions.
const TableName kStates{"home", "states"};
/// Its readings give way to summaries, which expire in their turn.
const TableName kRooms{"home", "rooms"};
constexpr Duration kRetention = 20 * kDay;
constexpr uint32_t kVersions = 3;
/// How far retention may lag, after the machine was off for longer than it takes on trust.
constexpr Duration kLag = 5 * kDay;
constexpr uint64_t kDiskBytes = 8 * kMiB;

uint64_t setting(const char* variable, uint64_t otherwise) {
  const char* text = std::getenv(variable);
  return text == nullptr ? otherwise : std::stoull(text);
}

/// The most that a year took.
struct Footprint {
  uint64_t disk_bytes = 0;
  uint64_t files = 0;
  uint64_t catalog_bytes = 0;
  uint64_t start_calls = 0;  ///< To the disk, from a start until the first answer.
  uint64_t start_read_bytes = 0;
};

/// A store that nobody looks after, fed by a sender that tries again until it is answered.
class Life {
 public:
  explicit Life(uint64_t seed) : random_(seed) {
    start();
    store_->configure(kTrips, [](TableSettings& settings) { settings.retention = kRetention; });
    store_->configure(kStates, [](TableSettings& settings) { settings.families[""].max_versions = kVersions; });
    store_->configure(kRooms, [](TableSettings& settings) {
      settings.retention = kRetention / 2;
      settings.summary = {kHour, kRetention};
    });
  }

  Footprint live_a_year() {
    footprint_ = {};
    for (const Time end = now() + 365 * kDay; now() < end && !testing::Test::HasFailure();) {
      for (uint64_t days = 2 + random_() % 6; days > 0; --days) live_a_day();
      SCOPED_TRACE(fmt::format("day {}", (now() - StillClock::kNow) / kDay));
      suffer_a_fault();
      expect_recovery();
      measure();
    }
    return footprint_;
  }

 private:
  [[nodiscard]] Time now() const { return clock_->system(); }

  void start() {
    store_.reset();
    store_.emplace(disk_, false, SimulatedStore::kFolder, clock_);
  }

  void send(const std::vector<Cell>& cells) {
    owed_.emplace_back([this, cells] {
      store_->write(cells);
      for (const Cell& cell : cells) model_[cell.table].insert_or_assign(cell.key(), cell);
    });
  }

  void erase(const TableName& table, const std::string& prefix, Time last) {
    owed_.emplace_back([=, this] {
      store_->erase(table, {.prefix = prefix}, {kMinTime, last});
      std::erase_if(model_[table], [&](const auto& cell) {
        return cell.second.sensor.starts_with(prefix) && cell.second.time <= last;
      });
    });
  }

  /// In order, until one fails.
  void pay_what_is_owed() {
    try {
      for (; !owed_.empty(); owed_.pop_front()) owed_.front()();
    } catch (const Error& error) {
      EXPECT_EQ(error.fault(), Fault::Unavailable) << error.what();
    }
  }

  void live_a_day() {
    const int64_t day = (now() - StillClock::kNow) / kDay;
    const auto noise = [this] { return std::to_string(random_() >> 8U); };
    std::vector<Cell> cells;
    for (int trip = 0; trip < 20; ++trip) {
      const std::string sensor = fmt::format("depot={},trip={:x}", day % 50, random_());
      for (const std::string& column : {std::string("km"), fmt::format("probe{}-{}", day, trip % 2)})
        cells.push_back({kTrips, sensor, column, now() - trip * kHour, noise()});
    }
    for (int meter = 0; meter < 8; ++meter) {
      const std::string sensor = fmt::format("m{}", day / 30 + meter);
      for (int hour = 0; hour < 6; ++hour) cells.push_back({kMeters, sensor, "kwh", now() - hour * kHour, noise()});
      cells.push_back({kRooms, sensor, "celsius", now() - meter * kHour, noise()});
      cells.push_back({kStates, fmt::format("s{}", meter), "mode", now(), "mode " + noise()});
    }
    send(cells);
    if (day % 7 == 0) erase(kMeters, "", now() - kRetention);
    if (day % 45 == 0) erase(kMeters, fmt::format("m{}", day / 30 + 1), kMaxTime);
    pay_what_is_owed();
    store_->wait(kDay);
  }

  void cut_power() {
    // At some call in the middle of a day's work.
    std::optional<DiskImage> cut;
    disk_->oversee([&, calls = random_() % 120](const DiskCall& call, const DiskImage& image) mutable {
      if (!cut && call.kind > DiskCall::Read && calls-- == 0) cut = image.after_power_cut(cut_random_);
      return cut ? Outcome::InputOutputError : Outcome::Done;
    });
    live_a_day();
    disk_->between_calls([&](const DiskImage& image) {
      if (!cut) cut = image.after_power_cut(cut_random_);
    });
    store_.reset();
    disk_ = std::make_shared<SimulatedDisk>(*cut, random_());
    clock_->jumped += static_cast<Duration>(random_() % 60) * kHour;
    start();
  }

  void fill_disk() {
    disk_->fill();
    live_a_day();
    live_a_day();
    EXPECT_TRUE(owed_.empty() || !(*store_)->problems().empty()) << "writes are refused in silence";
    disk_->unfill();
  }

  void fail_some_calls() {
    disk_->oversee([odds = 1 + random_() % 20, this](const DiskCall&, const DiskImage&) {
      return cut_random_() % odds == 0 ? Outcome::InputOutputError : Outcome::Done;
    });
    live_a_day();
    disk_->oversee({});
  }

  void damage_a_file() {
    disk_->between_calls([this](DiskImage& image) {
      auto files = image.files();
      std::erase_if(files, [](const auto& file) { return file.first.find(".log") != std::string::npos; });
      auto [path, bytes] = *std::next(files.begin(), random_() % files.size());
      bytes[random_() % bytes.size()] ^= 1;
      image.replace(path, bytes);
    });
    for (int day = 0; day < 8; ++day) live_a_day();  // The scrub comes weekly.
    EXPECT_EQ(store_->damage(), "");
  }

  void suffer_a_fault() {
    constexpr std::array kFaults{&Life::cut_power,       &Life::cut_power,       &Life::fill_disk,
                                 &Life::fail_some_calls, &Life::fail_some_calls, &Life::damage_a_file};
    (this->*kFaults[random_() % kFaults.size()])();
  }

  void expect_recovery() {
    store_->wait(2 * kMinute);
    pay_what_is_owed();
    ASSERT_THAT(owed_, testing::IsEmpty()) << testing::PrintToString((*store_)->problems());
    store_->wait(4 * kMinute);
    EXPECT_THAT((*store_)->problems(), testing::IsEmpty());
    EXPECT_EQ(store_->metric("weft_store_tombstones"), 0);
    EXPECT_EQ(store_->metric("weft_store_damaged_segments"), 0);
    for (const TableName& table : {kTrips, kMeters, kStates, kRooms}) expect_model(table);
  }

  void expect_model(const TableName& table) {
    std::map<std::string, Cell>& model = model_[table];
    const bool expires = table == kTrips || table == kRooms;
    std::map<std::string, uint32_t> versions;
    for (const auto& cell : model) ++versions[cell.second.sensor];
    std::erase_if(model, [&](const auto& cell) {
      if (table == kStates) return versions[cell.second.sensor]-- > kVersions;
      return expires && cell.second.time < now() - kRetention - kLag;
    });
    const Facts found = store_->cells(table);
    // What has expired once must not return.
    std::erase_if(model, [&](const auto& cell) {
      return expires && cell.second.time < now() - kRetention && !found.contains(cell.first);
    });
    Facts expected;
    std::set<std::string> sensors;
    std::set<std::string> columns;
    for (const auto& [key, cell] : model) {
      expected[key] = cell.value;
      sensors.insert(cell.sensor);
      columns.insert(cell.column);
    }
    ASSERT_TRUE(found == expected) << table.table << " has " << found.size() << " cells for " << expected.size();
    const auto view = (*store_)->read(table);
    EXPECT_EQ(view->sensors({}).size(), sensors.size());
    EXPECT_EQ(view->columns().size(), columns.size());
    if (table == kRooms && now() > StillClock::kNow + kRetention) {
      EXPECT_GT(first_reading_time(view->settings()), now() - kRetention / 2 - kLag - 2 * kDay);
    }
  }

  void measure() {
    const auto raise = [](uint64_t& most, uint64_t seen) { most = std::max(most, seen); };
    const DiskImage image = disk_->image();
    raise(footprint_.disk_bytes, image.used_bytes());
    raise(footprint_.files, image.names.size());
    raise(footprint_.catalog_bytes, store_->budget().catalog.used_bytes());

    uint64_t calls = 0;
    uint64_t bytes = 0;
    const auto copy = std::make_shared<SimulatedDisk>(image);
    copy->oversee([&](const DiskCall& call, const DiskImage& seen) {
      ++calls;
      if (call.kind == DiskCall::Read && call.offset == 0) bytes += seen.bytes(call.path).size();
      return Outcome::Done;
    });
    const auto clock = std::make_shared<StillClock>();
    clock->jumped = now() - StillClock::kNow;
    SimulatedStore started(copy, false, SimulatedStore::kFolder, clock);
    EXPECT_THAT(started->read(kMeters)->sensors({}), testing::Not(testing::IsEmpty()));
    copy->oversee({});
    raise(footprint_.start_calls, calls);
    raise(footprint_.start_read_bytes, bytes);
  }

  Random random_;
  Random cut_random_{random_()};  ///< For the disk's thread, whichever that is.
  std::shared_ptr<StillClock> clock_ = std::make_shared<StillClock>();
  std::shared_ptr<SimulatedDisk> disk_ = std::make_shared<SimulatedDisk>(DiskImage{.total_bytes = kDiskBytes});
  std::optional<SimulatedStore> store_;
  std::map<TableName, std::map<std::string, Cell>> model_;
  std::deque<std::function<void()>> owed_;
  Footprint footprint_;
};

TEST(Ageing, TheLastYearIsAsTheFirst) {
  Life life(setting("WEFT_SEED", 1));
  std::optional<Footprint> first;
  for (uint64_t year = 1; year <= setting("WEFT_YEARS", 3) && !HasFailure(); ++year) {
    const Footprint now = life.live_a_year();
    fmt::print("year {}: {} KiB in {} files, a catalog of {} KiB; a start makes {} calls and reads {} KiB\n", year,
               now.disk_bytes / kKiB, now.files, now.catalog_bytes / kKiB, now.start_calls,
               now.start_read_bytes / kKiB);
    if (!first) first = now;
    for (const auto member : {&Footprint::disk_bytes, &Footprint::files, &Footprint::catalog_bytes,
                              &Footprint::start_calls, &Footprint::start_read_bytes}) {
      EXPECT_LE(now.*member, (*first).*member * 3 / 2) << "in year " << year;
    }
  }
}

}  // namespace
}  // namespace weft
