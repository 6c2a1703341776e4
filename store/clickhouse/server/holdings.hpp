#pragma once

#include <map>
#include <span>
#include <string>

#include <boost/icl/interval_set.hpp>

namespace weft::clickhouse {

/// The inserts that a replica has. ClickHouse numbers each partition's inserts across a shard, and names a part for the
/// numbers in it: `20_5_9_1` has those from 5 to 9 of partition 20. So names tell whether one replica has all that
/// another has, without ZooKeeper or a clock.
class Holdings {
 public:
  /// Throws Fault::Unavailable if `part` is not such a name.
  void add(std::string_view table, std::string_view part);
  /// For a merge that the replica has yet to do. Its result also spans numbers that no insert used, which a replica
  /// that has done it seems to hold. True if that adds any.
  bool add_merge(std::string_view table, std::span<const std::string> sources, std::string_view result);

  Holdings& operator+=(const Holdings& other);

  [[nodiscard]] Holdings shared_with(const Holdings& other) const { return without(without(other)); }
  [[nodiscard]] Holdings without(const Holdings& other) const;
  [[nodiscard]] bool covers(const Holdings& other) const { return other.without(*this).empty(); }
  [[nodiscard]] bool has_any_of(std::string_view table) const;
  [[nodiscard]] bool empty() const { return size() == 0; }
  [[nodiscard]] size_t size() const;

 private:
  /// By table and partition.
  std::map<std::pair<std::string, std::string>, boost::icl::interval_set<int64_t>> numbers_;
};

}  // namespace weft::clickhouse
