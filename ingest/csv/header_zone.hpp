#pragma once

#include <optional>

#include "ingest/csv/header.hpp"
#include "ingest/csv/sample.hpp"

namespace weft {

/// The zone that the time column's name or unit gives, as in `Time, GMT-04:00` or `Time (Europe/Oslo)`. `top` are the
/// rows above the readings. Throws Fault::Invalid if they speak of a zone that may not be that, or is not clear.
std::optional<cctz::time_zone> zone_in_header(const CsvHeader& header, Sample top);

}  // namespace weft
