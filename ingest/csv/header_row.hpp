#pragma once

#include "ingest/csv/sample.hpp"

namespace weft {

struct HeaderRow {
  const SampleRow* row = nullptr;    ///< Null if there is none.
  const SampleRow* rival = nullptr;  ///< Another that could as well hold the names.
};

/// Finds the row that names the columns, among rows of titles, units and readings.
HeaderRow find_header_row(Sample rows, const KeyOptions& keys, const CsvTimes& times);

}  // namespace weft
