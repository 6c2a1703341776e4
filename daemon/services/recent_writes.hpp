#pragma once

#include <atomic>
#include <map>
#include <mutex>
#include <set>
#include <string>

#include <boost/unordered/unordered_flat_map.hpp>

#include "store/model/batch.hpp"
#include "store/model/memory_budget.hpp"

namespace weft {

/// Which sensors and times have been written since the last look, so that alerts need read nothing else. It may name
/// too much, but never too little. Thread-safe.
class RecentWrites {
 public:
  struct OfTable {
    boost::unordered_flat_map<std::string, TimeRange> sensors;
    TimeRange of_every_sensor = TimeRange::none();  ///< Stands in for those that there is no room to name.
  };
  using Tables = std::map<TableName, OfTable>;

  explicit RecentWrites(MemoryPool& pool) : most_bytes_(pool.capacity_bytes() / 8), memory_(pool) {}

  /// From now on it notes these tables, of which `*` is all of a namespace, and readings of at most that age.
  void watch(std::set<TableName> tables, Duration max_age);
  void note(const Batch& batch);
  /// For what has to be looked at again.
  void put_back(const TableName& table, const OfTable& writes);
  Tables take();
  /// Whether a watched table has had a write, of any age, since the last call.
  bool take_activity() { return is_active_.exchange(false); }

 private:
  void add(OfTable& table, std::string_view sensor, TimeRange times);

  size_t most_bytes_;
  std::atomic<bool> is_watching_ = false;  ///< Saves writers the lock when there are no alerts.
  std::atomic<bool> is_active_ = false;
  std::mutex mutex_;
  std::set<TableName> watched_;
  Duration max_age_ = 0;
  Tables tables_;
  size_t bytes_ = 0;
  Reservation memory_;
};

}  // namespace weft
