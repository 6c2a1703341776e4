#pragma once

#include <optional>
#include <string>
#include <vector>

#include "columnar/table_reader.hpp"
#include "ingest/csv/dates.hpp"
#include "ingest/write_options.hpp"
#include "store/model/units.hpp"

namespace weft {

/// What each field of an Arrow or Parquet file is for, by the rules of CSV, or as Weft's own file says.
struct TableLayout {
  struct Values {
    size_t place;
    std::string column;
    std::string sensor;              ///< In a wide file.
    std::optional<size_t> overflow;  ///< The place of its `NAME.text`.
    bool has_literals = false;
    bool reads_numbers = false;  ///< In its text.
  };

  bool is_own = false;
  bool is_wide = false;
  std::vector<size_t> time_places;
  std::vector<size_t> sensor_places;
  /// In a narrow file, the field that names the column of the first of `values`.
  std::optional<size_t> column_place;
  std::vector<Values> values;
  cctz::time_zone zone;  ///< Of times that have none.
  Units units;

  /// Reads the first rows of `file`. Throws Fault::Invalid.
  static TableLayout of(columnar::TableReader& file, const WriteOptions& options, bool has_default_sensor);

  /// Those of the fields that it uses.
  [[nodiscard]] std::vector<size_t> places() const;
};

}  // namespace weft
