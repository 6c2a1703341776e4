#pragma once

#include <map>
#include <mutex>
#include <set>

#include <boost/container/small_vector.hpp>
#include <boost/unordered/unordered_flat_map.hpp>

#include "store/catalog/sensor_names.hpp"
#include "store/model/memory_budget.hpp"
#include "store/store.hpp"

namespace weft {

/// A table's sensor attributes: those in the ids, and changes to them. Thread-safe.
/// Sensors are indexed when a query first needs it, so a table that is never asked by attribute pays nothing.
class AttributeIndex {
 public:
  using Changes = std::map<SensorId, std::vector<AttributeChange>>;

  AttributeIndex(const SensorNames& names, MemoryPool& pool)
      : names_(names), changes_memory_(pool), index_memory_(pool) {}

  void change(SensorId sensor, AttributeChange change);
  [[nodiscard]] Changes changes() const;

  /// Sorted by name.
  [[nodiscard]] std::vector<Attribute> of(SensorId sensor) const;
  /// Every name that a sensor has had, sorted.
  [[nodiscard]] std::vector<std::string> names() const;
  /// The sensors, by ascending number, that have one of the given values for each given name.
  [[nodiscard]] std::vector<SensorId> matching(std::vector<Attribute> wanted) const;
  /// Among the newest sensors, the name that takes the most values.
  [[nodiscard]] std::string most_varied_name() const;

 private:
  using Postings = boost::container::small_vector<SensorId, 2>;
  using Key = std::pair<uint64_t, uint64_t>;  ///< A 128-bit hash of a name and a value.

  static Key key_of(const Attribute& attribute);
  void catch_up() const;

  const SensorNames& names_;

  // The writer takes only this lock, so that it never waits for indexing.
  mutable std::mutex changes_mutex_;
  Changes changes_;
  Reservation changes_memory_;
  mutable std::map<SensorId, std::vector<Attribute>> stale_;  ///< Changed sensors, with the attributes last indexed.
  mutable uint32_t indexed_ = 0;

  mutable std::mutex index_mutex_;
  mutable boost::unordered_flat_map<Key, Postings> postings_;
  mutable std::set<std::string, std::less<>> names_seen_;
  mutable size_t posted_ = 0;
  mutable Reservation index_memory_;
};

}  // namespace weft
