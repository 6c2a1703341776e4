#pragma once

#include <cstdint>

#include <boost/unordered/unordered_flat_map.hpp>

#include "store/model/time_reading.hpp"

namespace weft {

/// Tells which of two moments a local time means in the hour that the clocks repeat, from the rows before it.
/// Rows may run either way, and give that hour twice over or each of its times twice.
class LocalClock {
 public:
  /// Takes each row of a body in turn. Rows that follow each other in time share a `series_hash`.
  Time time_of(uint64_t series_hash, const TimeReading& reading, Time now);

 private:
  struct Series {
    Time shown;               ///< In its last row: the first of the two, if there are two.
    bool falls = false;       ///< Whether its rows come newest first.
    bool has_turned = false;  ///< Whether they have begun the hour again.
  };

  boost::unordered_flat_map<uint64_t, Series> series_;
};

}  // namespace weft
