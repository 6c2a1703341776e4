#pragma once

#include <optional>
#include <string>
#include <vector>

#include "ingest/csv_header.hpp"

namespace weft {

/// What each column of a file is for.
struct CsvColumns {
  /// A column of values.
  struct Values {
    size_t place;
    std::string name;  ///< Of its column, or in a wide file of its sensor.
    char point = '.';
  };

  std::vector<size_t> sensor_places;
  /// In a narrow file, the cell that names the column of the last of `values`.
  std::optional<size_t> column_place;
  std::vector<Values> values;

  /// Throws Fault::Invalid.
  static CsvColumns of(const CsvHeader& header, const WriteOptions& options, bool has_default_sensor);
};

}  // namespace weft
