#pragma once

#include <atomic>
#include <condition_variable>

#include "store/local/local_store.hpp"
#include "store/view/clock.hpp"
#include "tests/durability/simulated_disk.hpp"

namespace weft {

/// All that a store holds, as text: `space/table|sensor|column|time` gives a cell, and likewise settings and
/// attributes.
using Facts = std::map<std::string, std::string>;

struct Cell {
  TableName table;
  std::string sensor;
  std::string column;
  Time time;
  std::string value;  ///< A whole number, or else a string.

  [[nodiscard]] std::string key() const;
};

/// Stands still until it is moved, and lets a store's upkeep run only when told to.
class StillClock final : public Clock {
 public:
  static constexpr Time kNow = 20'000 * kDay;

  [[nodiscard]] Time system() const override { return kNow + passed + jumped; }
  [[nodiscard]] Duration steady() const override { return passed; }
  void sleep(Duration duration, const std::stop_token& stop) override;
  /// Has each of the store's schedulers make one pass, and waits for them.
  void run_upkeep();

  std::atomic<Duration> passed = 0;
  std::atomic<Duration> jumped = 0;

 private:
  static constexpr int kSchedulers = 2;

  std::mutex mutex_;
  std::condition_variable_any changed_;
  int asleep_ = 0;
  uint64_t passes_ = 0;
};

/// The embedded store, on a simulated disk.
class SimulatedStore {
 public:
  static inline const std::string kFolder = "/srv/data";

  /// If `is_cramped`, its memtable is full after every write.
  explicit SimulatedStore(const std::shared_ptr<SimulatedDisk>& disk, bool is_cramped = false,
                          const std::string& folder = kFolder,
                          std::shared_ptr<StillClock> clock = std::make_shared<StillClock>());

  Store* operator->() { return store_.get(); }
  StillClock& clock() { return *clock_; }
  MemoryBudget& budget() { return budget_; }
  /// Lets that much time pass, in a few steps, with the upkeep that is due after each.
  void wait(Duration duration);
  double metric(std::string_view name);
  /// Whatever the new settings hide.
  void configure(const TableName& table, const std::function<void(TableSettings&)>& change) {
    store_->configure(table, change, IfDestructive::Apply);
  }
  /// Returns how many cells it deleted.
  uint64_t erase(const TableName& table, const SensorSelector& sensors, TimeRange times = {});

  /// Throws if a cell is not stored.
  void write(const std::vector<Cell>& cells);
  /// Throws Fault::Corrupt if the two stored tables disagree.
  [[nodiscard]] Facts facts();
  /// With those of its lasting summaries, each of which has to stand for one.
  [[nodiscard]] Facts cells(const TableName& table);
  /// What verifying finds, a line a problem.
  [[nodiscard]] std::string damage();

 private:
  MemoryBudget budget_;
  std::shared_ptr<StillClock> clock_;
  std::unique_ptr<Store> store_;
};

std::string key_of(const TableName& table);

}  // namespace weft
