#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "ingest/csv/header.hpp"

namespace weft {

/// What each column of a file is for.
struct CsvColumns {
  /// A column of values.
  struct Values {
    size_t place;
    std::string name;  ///< Of its column, or in a wide file of its sensor.
    char point = '.';
    bool keeps_text = false;  ///< In a sheet: its text stays text, even where that looks like a number.
  };

  std::vector<size_t> sensor_places;
  /// In a narrow file, the cell that names the column of the first of `values`.
  std::optional<size_t> column_place;
  std::vector<Values> values;  ///< Otherwise in the order of their places.

  /// How many of `values`, from the first, can be in a row of `cells` cells: a short row costs no more than its length.
  [[nodiscard]] size_t values_within(size_t cells) const { return std::min(values.size(), cells + 1); }

  /// Throws Fault::Invalid.
  static CsvColumns of(const CsvHeader& header, const WriteOptions& options, bool has_default_sensor);
};

}  // namespace weft
