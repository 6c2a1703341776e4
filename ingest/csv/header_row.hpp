#pragma once

#include "ingest/csv/sample.hpp"

namespace weft {

struct HeaderRow {
  const SampleRow* row = nullptr;         ///< Null if there is none.
  std::vector<const SampleRow*> choices;  ///< All that could hold the names, that one among them.
};

/// Finds the row that names the columns, among rows of titles, units and readings. Throws Fault::Invalid if
/// `header_line` is not one that could.
HeaderRow find_header_row(Sample rows, const WriteOptions& options, const CsvTimes& times);

}  // namespace weft
