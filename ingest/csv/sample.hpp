#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "ingest/csv/dates.hpp"

namespace weft {

/// One of a file's first rows that are not empty.
struct SampleRow {
  std::vector<std::string> cells;
  const char* start;
  const char* end;
  uint64_t line;
  uint64_t next_line;
  unsigned block;  ///< How many gaps of empty rows come before it.

  [[nodiscard]] std::string_view cell(size_t place) const {
    return place < cells.size() ? cells[place] : std::string_view();
  }
  [[nodiscard]] std::string joined(std::span<const size_t> places) const;
  [[nodiscard]] size_t filled_cells() const;
  [[nodiscard]] size_t numeric_cells() const;
};

/// `text` is padded.
std::vector<SampleRow> sample_rows(std::string_view text, char separator, const Limits& limits);

/// The place of the row that names the columns, among rows of titles, units and data; or the number of rows.
size_t find_header_row(std::span<const SampleRow> rows, const KeyOptions& keys, const CsvTimes& times);

}  // namespace weft
