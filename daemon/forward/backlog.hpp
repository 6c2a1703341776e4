#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include <boost/unordered/unordered_flat_set.hpp>
#include <boost/unordered/unordered_map.hpp>

#include "store/disk/bytes.hpp"
#include "store/model/names.hpp"
#include "store/model/time_ranges.hpp"

// What is still to be sent, as sensors and times. The readings themselves are only in the store.

namespace weft::forward {

/// Random, and kept in the data folder of a daemon that forwards.
using DaemonId = uint64_t;
/// The daemons that something has been forwarded by. It is never sent back to one of them.
using Via = std::vector<DaemonId>;

struct Source {
  Via via;
  TableName table;

  auto operator<=>(const Source&) const = default;
};

struct SensorBacklog {
  TimeRanges times;
  std::set<std::string> attributes;  ///< The names of those that were set or removed.
  Time since = kMaxTime;             ///< When the oldest of this arrived.
};

/// Units also travel with readings, so this is only for those that are set on their own.
struct UnitsBacklog {
  std::set<std::string> set_by_hand;  ///< Columns whose unit is to replace the destination's. Others only fill gaps.
  Time since = kMaxTime;              ///< Any other time means that the table's units are owed.
};

/// The same times of many sensors, and their attributes. It is less exact than a `SensorBacklog` for each, and smaller.
struct Sweep {
  TimeRanges times;
  bool has_every_sensor = false;
  boost::unordered_flat_set<uint64_t> sensors;  ///< The checksums of their ids.
  std::string next_sensor;                      ///< Those before it are done.
  Time since = kMaxTime;

  /// The whole table.
  static Sweep of_everything(Time now);
  [[nodiscard]] bool has(uint64_t sensor) const { return has_every_sensor || sensors.contains(sensor); }
  /// Neither has been started.
  void add(const Sweep& other);
};

struct TableBacklog {
  boost::unordered_map<std::string, SensorBacklog, TextHash, std::equal_to<>> sensors;
  std::vector<Sweep> sweeps;  ///< Only the first may have been started.
  UnitsBacklog units;

  void add(const Sweep& sweep);
  /// Moves the times of `sensors` into a sweep.
  void shrink();
};

class Backlog {
 public:
  /// For these two, the caller is about to add something that arrived at `since`.
  SensorBacklog& sensor(TableBacklog& table, std::string_view id, Time since);
  UnitsBacklog& units(TableBacklog& table, Time since);
  void add(const Backlog& other);
  /// Trades exactness for memory. `most_sensors` bounds each sweep.
  void shrink(size_t most_sensors);
  /// Drops what is done, and counts the rest again. Call it after changing `tables` by hand.
  void tidy();

  /// When its oldest part arrived. kMaxTime if there is none.
  [[nodiscard]] Time since() const { return since_; }
  /// About what its `SensorBacklog`s take.
  [[nodiscard]] size_t size_bytes() const { return size_bytes_; }
  static size_t size_bytes_of(std::string_view sensor);

  void write(ByteWriter& out) const;
  /// Throws Fault::Corrupt.
  static Backlog read(ByteReader& in);

  std::map<Source, TableBacklog> tables;

 private:
  Time since_ = kMaxTime;
  size_t size_bytes_ = 0;
};

}  // namespace weft::forward
