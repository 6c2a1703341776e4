#pragma once

#include <functional>
#include <string>

#include "store/model/batch.hpp"
#include "tools/weft/influx/counts.hpp"

namespace weft {

/// Takes readings, and the reason for each value or series that Weft could not hold.
struct PointSink {
  std::function<void(const Batch&)> take;
  std::function<void(const std::string&)> refuse;
};

/// Streams a measurement's points within a window, which is one shard's, so that each field has one type.
/// Their rows have the number `line`. Returns how many values InfluxDB gave.
ColumnCounts read_points(InfluxClient& influx, const InfluxPolicy& policy, const std::string& measurement,
                         TimeRange window, uint32_t line, const PointSink& sink);

}  // namespace weft
