#pragma once

#include <functional>
#include <map>
#include <mutex>

#include <boost/container/small_vector.hpp>
#include <boost/unordered/unordered_flat_map.hpp>

#include "store/catalog/name_table.hpp"
#include "store/catalog/table_state.hpp"
#include "store/model/memory_budget.hpp"

namespace weft {

/// Finds a table's sensors by their attributes: those in their ids, unless a `TableState` has others set by hand.
///
/// The ids are indexed when a query first needs it, in memory that the catalog has to spare. Where there is none, each
/// question goes through all the ids instead. Thread-safe.
class AttributeIndex {
 public:
  AttributeIndex(const NameTable<SensorId>& names, MemoryPool& pool) : names_(names), pool_(pool), memory_(pool) {}

  /// Sorted by name.
  [[nodiscard]] std::vector<Attribute> of(SensorId sensor, const TableState& state) const;
  /// The sensors that have one of the given values for each given name. Some may be retired.
  [[nodiscard]] std::vector<SensorId> matching(std::vector<Attribute> wanted, const TableState& state) const;
  /// The names that a sensor which `counts` has, sorted. Calls `counts` with no lock held.
  [[nodiscard]] std::vector<std::string> names(const TableState& state,
                                               const std::function<bool(SensorId)>& counts) const;
  /// Among the newest sensors, the name that takes the most values.
  [[nodiscard]] std::string most_varied_name() const;
  /// Gives its memory back.
  void clear() const;

 private:
  using Postings = boost::container::small_vector<SensorId, 2>;
  using Key = std::pair<uint64_t, uint64_t>;  ///< A 128-bit hash of a name and a value.

  struct Index {
    uint32_t sensors = 0;
    boost::unordered_flat_map<Key, Postings> by_value;  ///< Ascending.
    std::map<std::string, Postings> by_name;            ///< The newest last.
    size_t list_bytes = 0;
  };

  static Key key_of(const Attribute& attribute);
  /// Indexes the new sensors. False, with no index left, if there is no room for it.
  bool catch_up() const;
  [[nodiscard]] size_t room_bytes() const;
  [[nodiscard]] std::vector<SensorId> indexed_matches(std::span<const Attribute> wanted) const;
  /// The `skipped`th newest sensor whose id has the name.
  [[nodiscard]] std::optional<SensorId> holder_of(const std::string& name, size_t skipped) const;

  const NameTable<SensorId>& names_;
  MemoryPool& pool_;
  mutable std::mutex mutex_;
  mutable Index index_;
  mutable size_t too_little_bytes_ = 0;  ///< Room that has proved too small.
  mutable Reservation memory_;
};

}  // namespace weft
