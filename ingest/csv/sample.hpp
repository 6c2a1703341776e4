#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "ingest/csv/dates.hpp"

namespace weft {

/// One of a file's first rows that are not empty.
struct SampleRow {
  std::vector<std::string> cells;  ///< Trimmed.
  const char* start;
  const char* end;
  uint64_t line;
  uint64_t next_line;
  unsigned block;  ///< How many gaps of empty rows come before it.

  [[nodiscard]] std::string_view cell(size_t place) const {
    return place < cells.size() ? cells[place] : std::string_view();
  }
  /// The cells at `places`, parted by spaces.
  [[nodiscard]] std::string joined(std::span<const size_t> places) const;
  [[nodiscard]] size_t filled_cells() const;
  [[nodiscard]] size_t numeric_cells() const;
  [[nodiscard]] bool is_mostly_words() const { return 2 * numeric_cells() < filled_cells(); }
};

using Sample = std::span<const SampleRow>;

/// `text` is padded. They reach past `header_line`, however far down that is.
std::vector<SampleRow> sample_rows(std::string_view text, char separator, const WriteOptions& options);

/// Whether `test` holds for at least half of a column's cells that have a digit.
bool mostly(Sample rows, size_t place, const std::function<bool(std::string_view)>& test);
bool holds_dates(Sample rows, size_t place, const CsvTimes& times);

}  // namespace weft
