#pragma once

#include <cstdint>
#include <forward_list>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "store/model/limits.hpp"

namespace weft {

/// Splits padded text into cells, a row at a time. Lines end in LF, CRLF or CR. Spaces around a cell are dropped.
///
/// libcsv would not do: it splits at under half the speed, and an unclosed quote costs it the rest of the file, not one
/// row.
class CsvRow {
 public:
  enum class Problem : uint8_t { None, OpenQuote, TooManyCells };

  CsvRow(char separator, const Limits& limits) : separator_(separator), max_cells_(2 * limits.table_columns) {
    cells_.reserve(kUsualCells);
  }

  /// Reads the row at `at`, and returns where the next starts. A row with a problem ends with its line.
  const char* split(const char* at, const char* end);

  /// Up to the last that is not empty. Each lies in padded text, and lasts until the next `split`.
  [[nodiscard]] const std::vector<std::string_view>& cells() const { return cells_; }
  [[nodiscard]] std::string_view cell(size_t place) const { return place < cells_.size() ? cells_[place] : ""; }
  [[nodiscard]] Problem problem() const { return problem_; }
  /// More than one if its cells hold line feeds.
  [[nodiscard]] uint32_t lines() const { return lines_; }

 private:
  static constexpr size_t kUsualCells = 32;

  [[nodiscard]] const char* end_of_cell(const char* at, const char* end) const;
  const char* add_quoted(const char* at, const char* end);

  char separator_;
  size_t max_cells_;
  std::vector<std::string_view> cells_;
  std::forward_list<std::string> unescaped_;
  Problem problem_ = Problem::None;
  uint32_t lines_ = 0;
};

/// The cells of `row` at `places` that are not empty, parted by `mark`. It uses `room` if there are several places.
[[gnu::always_inline]] inline std::string_view joined_cells(const auto& row, std::span<const size_t> places, char mark,
                                                            std::string& room) {
  if (places.size() == 1) return row.cell(places[0]);
  room.clear();
  for (const size_t place : places) {
    if (!room.empty() && !row.cell(place).empty()) room += mark;
    room += row.cell(place);
  }
  return room;
}

}  // namespace weft
