#include <gtest/gtest.h>

#include "tests/durability/workload.hpp"

namespace weft {
namespace {

uint64_t setting(const char* variable, uint64_t otherwise) {
  const char* text = std::getenv(variable);
  return text == nullptr ? otherwise : std::stoull(text);
}

/// A moment at which the daemon or the power may go.
struct CrashPoint {
  DiskImage image;
  std::shared_ptr<const Expectation> expected;
  std::string story;
};

/// Runs workloads, and starts a store on what a crash at each of their I/O calls would leave. Some of those stores
/// go on working and crash in their turn, during recovery too.
class Crashes {
 public:
  /// The disk only pretends to make the syncs of `ignored_site`.
  explicit Crashes(std::string ignored_site = "") : ignored_site_(std::move(ignored_site)) {}

  /// Returns the first broken promise, if any.
  std::string explore(uint64_t seed, uint64_t least_points) {
    try {
      for (; points_ < least_points; ++seed) {
        random_.seed(seed);
        live({{}, std::make_shared<Expectation>(), fmt::format("seed {}", seed)}, 0);
      }
    } catch (const std::logic_error& broken) {
      return broken.what();
    }
    return "";
  }

  std::set<std::string> sync_sites;

 private:
  static constexpr std::array kStepsByDepth{14, 2, 0};

  void live(const CrashPoint& start, size_t depth) {
    for (const CrashPoint& point : work(start, kStepsByDepth[depth])) {
      ++points_;
      const CrashPoint cut{point.image.after_power_cut(random_), point.expected, point.story + ", power cut"};
      const uint64_t choice = depth + 1 < kStepsByDepth.size() ? random_() % (depth == 0 ? 24 : 150) : 3;
      if (choice < 2) live({point.image, point.expected, point.story + ", kill"}, depth + 1);
      choice == 2 ? live(cut, depth + 1) : check(cut);
    }
  }

  static Facts checked_facts(SimulatedStore& store, const CrashPoint& point) {
    Facts facts = store.facts();
    if (const std::string objection = point.expected->objection(facts); !objection.empty()) {
      throw Error(Fault::Corrupt, objection);
    }
    return facts;
  }

  void check(const CrashPoint& point) {
    try {
      SimulatedStore store(std::make_shared<SimulatedDisk>(point.image), random_() % 8 == 0);
      checked_facts(store, point);
      if (const std::string damage = store.damage(); !damage.empty()) throw Error(Fault::Corrupt, damage);
    } catch (const Error& error) {
      throw std::logic_error(point.story + ": " + error.what());
    }
  }

  std::vector<CrashPoint> work(const CrashPoint& start, int steps) {
    std::vector<CrashPoint> points;
    CrashPoint now{{}, start.expected, start.story + ", start"};
    const auto disk = std::make_shared<SimulatedDisk>(start.image, random_());
    disk->oversee([&](const DiskCall& call, const DiskImage& image) {
      // Calls that change nothing leave the same disk as the one before them.
      if (call.kind > DiskCall::Read) points.push_back({image, now.expected, now.story + ", at " + call.path});
      if (call.kind != DiskCall::Sync) return Outcome::Done;
      sync_sites.insert(call.sync_site);
      return call.sync_site == ignored_site_ ? Outcome::Ignored : Outcome::Done;
    });
    const auto expect_now = [&](const Expectation& expected, const std::string& event) {
      disk->between_calls([&](const DiskImage& image) {
        now = {{}, std::make_shared<Expectation>(expected), now.story + event};
        if (event.empty()) points.push_back({image, now.expected, now.story + ", done"});
      });
    };
    try {
      SimulatedStore store(disk, random_() % 4 == 0);
      Expectation expected(checked_facts(store, start));  // What a query has seen must stay, too.
      expect_now(expected, "");
      lift_retention(store);
      for (; steps > 0; --steps) {
        const Step step = random_step(expected, random_);
        Expectation uncertain = expected;
        uncertain.attempt(step.changes);
        expect_now(uncertain, ", " + step.name);
        SimulatedDisk::activity = step.name == "summarise" ? "compaction" : step.name;  // They share their syncs.
        if (is_carried_out(step, store)) expected.acknowledge(step.changes);
        expect_now(expected, "");
      }
    } catch (const Error& error) {
      throw std::logic_error(now.story + ": " + error.what());
    }
    return points;
  }

  static void lift_retention(SimulatedStore& store) {
    for (const std::string& space : store->namespaces()) {
      for (const TableSummary& table : store->tables(space)) {
        store.configure(table.name, [](TableSettings& settings) { settings.retention.reset(); });
      }
    }
  }

  static bool is_carried_out(const Step& step, SimulatedStore& store) {
    try {
      step.run(store);
    } catch (const Error& error) {
      if (error.fault() != Fault::NotFound) throw;
      return false;
    }
    return true;
  }

  std::string ignored_site_;
  Random random_;
  uint64_t points_ = 0;
};

constexpr std::array kSyncSites{"new log",           "replayed log",           "new segments",
                                "new catalog",       "new manifest",           "the folder's own name",
                                "the name of a log", "the name of a manifest", "names at start",
                                "names at flush",    "names at compaction",    "names at rename"};

TEST(Crashes, LoseNothingThatWasAcknowledged) {
  Crashes crashes;
  ASSERT_EQ(crashes.explore(setting("WEFT_SEED", 1), setting("WEFT_CRASH_POINTS", 3000)), "");
  EXPECT_EQ(crashes.sync_sites, std::set<std::string>(kSyncSites.begin(), kSyncSites.end()));
}

TEST(Crashes, LoseSomethingWithoutAnyOneOfTheSyncs) {
  for (const char* site : kSyncSites) EXPECT_NE(Crashes(site).explore(1, 200'000), "") << site << " is not needed";
}

}  // namespace
}  // namespace weft
