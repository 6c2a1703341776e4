#pragma once

#include <atomic>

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

class StillClock final : public Clock {
 public:
  static constexpr Time kNow = 20'000 * kDay;

  [[nodiscard]] Time system() const override { return kNow + passed + jumped; }
  [[nodiscard]] Duration steady() const override { return passed; }

  std::atomic<Duration> passed = 0;
  std::atomic<Duration> jumped = 0;
};

/// The embedded store, on a simulated disk.
class SimulatedStore {
 public:
  static inline const std::string kFolder = "/srv/data";

  /// If `is_cramped`, its memtable is full after every write.
  explicit SimulatedStore(const std::shared_ptr<SimulatedDisk>& disk, bool is_cramped = false,
                          const std::string& folder = kFolder);

  Store* operator->() { return store_.get(); }
  StillClock& clock() { return *clock_; }

  /// Throws if a cell is not stored.
  void write(const std::vector<Cell>& cells);
  /// Throws Fault::Corrupt if the two stored tables disagree.
  [[nodiscard]] Facts facts();
  /// What verifying finds, a line a problem.
  [[nodiscard]] std::string damage();

 private:
  MemoryBudget budget_;
  std::shared_ptr<StillClock> clock_ = std::make_shared<StillClock>();
  std::unique_ptr<Store> store_;
};

std::string key_of(const TableName& table);

}  // namespace weft
