#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "columnar/column_types.hpp"
#include "store/model/units.hpp"
#include "tools/weft/archive/month_reader.hpp"

namespace weft::archive {

/// What a file has to know of its rows before the first.
struct Survey {
  /// Reads them to their end.
  static Survey of(Rows& rows);

  std::vector<std::string> sensors;
  std::vector<columnar::TypesSeen> types;  ///< By column.
  std::vector<uint64_t> cells;             ///< By column.
  bool has_nanoseconds = false;
};

/// Writes the rows that were surveyed as Parquet, less the columns with no cell. Times are in microseconds, which
/// Spark and Athena read, unless that would round any.
void write_month(Rows& rows, const Survey& survey, const Units& units, ScratchFile& file);

/// Whether `written` has just what `rows` has. Reads both to their end.
bool holds_same(Rows& written, Rows& rows, const Survey& survey);

}  // namespace weft::archive
