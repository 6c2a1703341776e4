#include <gtest/gtest.h>

#include "tests/durability/workload.hpp"

namespace weft {
namespace {

constexpr int kSteps = 10;

/// One workload, on a disk that fails one call. A full disk then also fails every write, for the next two steps.
class Trial {
 public:
  Trial(uint64_t seed, size_t failing_call, Outcome failure) : random_(seed), disk_(std::make_shared<SimulatedDisk>()) {
    work(4);
    disk_ = std::make_shared<SimulatedDisk>(killed_, seed + failing_call);
    disk_->oversee([=, this](const DiskCall& call, const DiskImage&) {
      const bool needs_space = call.kind == DiskCall::Create || call.kind == DiskCall::Append;
      const bool is_final = call.kind == DiskCall::Sync || call.kind == DiskCall::Rename;
      EXPECT_FALSE(has_stopped_ && call.kind > DiskCall::Read) << "after a failed sync, a change to " << call.path;
      if (failure == Outcome::NoSpace && !needs_space && !is_final) return Outcome::Done;
      if (calls_++ != failing_call) return needs_space && full_for_steps_ > 0 ? failure : Outcome::Done;
      has_failed = true;
      has_stopped_ = is_final;
      if (failure == Outcome::NoSpace) full_for_steps_ = 2;
      return failure;
    });
  }

  void run() {
    work(kSteps);
    SimulatedStore restarted(std::make_shared<SimulatedDisk>(killed_.after_power_cut(random_)));
    EXPECT_EQ(expected_.objection(restarted.facts()), "") << "after a restart";
    EXPECT_EQ(restarted.damage(), "");
  }

  std::atomic<bool> has_failed = false;

 private:
  bool attempt(const Step& step, SimulatedStore& store) {
    expected_.attempt(step.changes);
    try {
      step.run(store);
    } catch (const Error& error) {
      EXPECT_TRUE(error.fault() == Fault::NotFound || has_failed) << error.what();
      EXPECT_NE(error.fault(), Fault::Corrupt) << error.what();
      expected_.acknowledge({});
      return false;
    }
    expected_.acknowledge(step.changes);
    return true;
  }

  void work(int steps) {
    std::optional<SimulatedStore> store;
    try {
      store.emplace(disk_);
    } catch (const Error& error) {
      ASSERT_TRUE(has_failed && full_for_steps_ == 0) << "a full disk must not prevent a start: " << error.what();
      store.emplace(disk_);
    }
    for (; steps > 0; --steps) {
      const Step step = random_step(expected_, random_);
      const bool is_done = attempt(step, *store);
      full_for_steps_ = std::max(full_for_steps_ - 1, 0);
      if (is_done) continue;
      ASSERT_EQ(expected_.objection(store->facts()), "") << "after a failed " << step.name;
      if (attempt(step, *store)) expect_durable(step);
    }
    if (has_failed) expect_resumption(*store);
    killed_ = disk_->image();
  }

  /// A retry must not be acknowledged on the strength of what the failed attempt left in memory.
  void expect_durable(const Step& step) {
    SimulatedStore restarted(std::make_shared<SimulatedDisk>(disk_->image().after_power_cut(random_)));
    EXPECT_EQ(expected_.objection(restarted.facts()), "") << "after a retried " << step.name;
  }

  void expect_resumption(SimulatedStore& store) {
    full_for_steps_ = 0;
    const Cell cell{{"late", "t"}, "s", "c", StillClock::kNow, "1"};
    const Step last{"write", {{"late/", "exists"}, {"late/t|", "exists"}, {cell.key(), "1"}}, [&](SimulatedStore& to) {
                      to.write({cell});
                      to->compact();
                    }};
    if (has_stopped_) {
      EXPECT_FALSE(attempt(last, store));
      EXPECT_FALSE(store->problems().empty());
      has_stopped_ = false;
      store.clock().run_upkeep();
    }
    EXPECT_TRUE(attempt(last, store));
    EXPECT_EQ(store->problems(), std::vector<std::string>{});
    EXPECT_EQ(expected_.objection(store.facts()), "");
  }

  Random random_;
  std::shared_ptr<SimulatedDisk> disk_;
  Expectation expected_;
  DiskImage killed_;
  size_t calls_ = 0;
  std::atomic<bool> has_stopped_ = false;
  std::atomic<int> full_for_steps_ = 0;
};

void fail_each_call(Outcome failure, uint64_t seeds) {
  for (uint64_t seed = 1; seed <= seeds; ++seed) {
    for (size_t call = 0;; ++call) {
      SCOPED_TRACE(fmt::format("seed {}, call {}", seed, call));
      Trial trial(seed, call, failure);
      EXPECT_NO_THROW(trial.run());
      if (testing::Test::HasFailure()) return;
      if (!trial.has_failed) break;
    }
  }
}

uint64_t seeds() { return std::getenv("WEFT_CRASH_POINTS") == nullptr ? 3 : 30; }

TEST(FailingDisk, AnyCallMayFailWithAnInputOutputError) { fail_each_call(Outcome::InputOutputError, seeds()); }

TEST(FailingDisk, AnyCallMayFindTheDiskFull) { fail_each_call(Outcome::NoSpace, seeds()); }

}  // namespace
}  // namespace weft
