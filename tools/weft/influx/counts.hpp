#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "tools/weft/influx/policies.hpp"
#include "tools/weft/uploader.hpp"

namespace weft {

/// How many values each column has, by its canonical name. Those with none are left out.
using ColumnCounts = std::map<std::string, uint64_t>;
using TableCounts = std::map<std::string, ColumnCounts>;

uint64_t total_of(const ColumnCounts& counts);

/// `FROM ... WHERE ...`, for a measurement within a window.
std::string influx_source(const InfluxPolicy& policy, const std::string& measurement, TimeRange window);

/// Measurements with no value in the window are left out.
TableCounts count_in_influx(InfluxClient& influx, const InfluxPolicy& policy, TimeRange window);

ColumnCounts count_in_weft(Uploader& weft, const TableName& table, TimeRange window);

}  // namespace weft
