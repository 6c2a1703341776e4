#pragma once

#include <array>
#include <string_view>

namespace weft {

/// The names that `WriteOptions::from` accepts.
constexpr auto kWriteParameters = std::to_array<std::string_view>(
    {"namespace", "table",   "sensor",      "format",  "precision", "tz",      "sensor_key", "time_key",  "column_key",
     "value_key", "records", "keep",        "drop",    "strip",     "numbers", "pairs",      "pair_name", "pair_value",
     "shape",     "column",  "time_format", "missing", "separator", "decimal", "charset"});

}  // namespace weft
