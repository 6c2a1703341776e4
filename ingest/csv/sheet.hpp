#pragma once

#include <string_view>

// A workbook's sheet is read as CSV with a separator of its own. Each row counts as one line. Its text is in quotes,
// and its numbers, which have a decimal point, are not.

namespace weft {

constexpr char kSheetSeparator = '\x1F';

/// Of a cell that `CsvRow` gave, and that is not empty.
inline bool is_sheet_text(std::string_view cell) { return *(cell.data() + cell.size()) == '"'; }

}  // namespace weft
