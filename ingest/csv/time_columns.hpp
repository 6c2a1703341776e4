#pragma once

#include <vector>

#include "ingest/csv/header.hpp"
#include "ingest/csv/sample.hpp"

namespace weft {

/// The places of the columns that, joined, are a row's time. `data` are the first rows under the header.
/// Throws Fault::Invalid.
std::vector<size_t> find_time_columns(const CsvHeader& header, Sample data, const KeyOptions& keys,
                                      const CsvTimes& times);

/// The first of the rows' times that is one, or nothing.
std::string first_time_in(Sample data, std::span<const size_t> time_places, const CsvTimes& times);

/// Sets the header's zone, if times like `first_time` need one and the rows of `top` give it. Throws Fault::Invalid if
/// such times can be read in two ways.
void settle_times(CsvHeader& header, Sample top, std::string_view first_time, const WriteOptions& options,
                  const CsvTimes& times);

}  // namespace weft
