#pragma once

#include <vector>

#include "ingest/csv/header.hpp"
#include "ingest/csv/sample.hpp"

namespace weft {

/// The places of the columns that, joined, are a row's time. `data` are the first rows under the header.
/// Throws Fault::Invalid.
std::vector<size_t> find_time_columns(const CsvHeader& header, Sample data, const KeyOptions& keys,
                                      const CsvTimes& times);

}  // namespace weft
