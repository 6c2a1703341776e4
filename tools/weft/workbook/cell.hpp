#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace weft {

/// A cell of either kind of workbook, spelled as the CSV parser is to read it.
struct SheetCell {
  enum class Kind : uint8_t { Empty, Text, Number, Bool, Date, Clock, UnsavedFormula };

  Kind kind = Kind::Empty;
  std::string text;

  static SheetCell of_text(std::string_view text);
  static SheetCell of_bool(bool flag) { return {Kind::Bool, flag ? "true" : "false"}; }
  /// In its shortest spelling. A whole number gets leading zeros up to `least_digits`, as it is shown, for ids.
  static SheetCell of_number(std::string_view text, size_t least_digits = 0);
  /// A date in ISO 8601, with or without a time of day.
  static SheetCell of_iso_date(std::string_view text);
  /// These two round to the millisecond, as spreadsheets do: a count of days is seldom exact.
  static SheetCell of_date(double days_since_1970);
  static SheetCell of_clock(double days);
};

/// Adds to the text of a cell. Throws Fault::TooLarge for more than any spreadsheet holds.
void append_cell_text(std::string& text, std::string_view piece);

}  // namespace weft
