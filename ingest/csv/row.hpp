#pragma once

#include <cstdint>
#include <deque>
#include <string>
#include <string_view>
#include <vector>

#include "store/model/limits.hpp"

namespace weft {

/// Splits padded text into cells, a row at a time. Lines end in LF, CRLF or CR. Spaces around a cell are dropped.
class CsvRow {
 public:
  enum class Problem : uint8_t { None, OpenQuote, TooManyCells };

  CsvRow(char separator, const Limits& limits) : separator_(separator), max_cells_(2 * limits.table_columns) {}

  /// Reads the row at `at`, and returns where the next starts. A row with a problem ends with its line.
  const char* split(const char* at, const char* end);

  /// Up to the last that is not empty. Each lies in padded text, and lasts until the next `split`.
  [[nodiscard]] const std::vector<std::string_view>& cells() const { return cells_; }
  [[nodiscard]] std::string_view cell(size_t place) const { return place < cells_.size() ? cells_[place] : ""; }
  /// The cells at `places`, parted by `mark`, in `room` if there are several.
  std::string_view joined(const std::vector<size_t>& places, char mark, std::string& room) const;
  [[nodiscard]] Problem problem() const { return problem_; }
  /// More than one if its cells hold line feeds.
  [[nodiscard]] uint32_t lines() const { return lines_; }

 private:
  [[nodiscard]] const char* end_of_cell(const char* at, const char* end) const;
  const char* add_quoted(const char* at, const char* end);

  char separator_;
  size_t max_cells_;
  std::vector<std::string_view> cells_;
  std::deque<std::string> unescaped_;
  Problem problem_ = Problem::None;
  uint32_t lines_ = 0;
};

}  // namespace weft
