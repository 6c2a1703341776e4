#include "tools/weft/workbook/sheet_writer.hpp"

#include <algorithm>

#include "ingest/csv/cells.hpp"
#include "ingest/csv/dates.hpp"
#include "ingest/csv/sheet.hpp"
#include "store/model/error.hpp"

namespace weft {
namespace {

using Kind = SheetCell::Kind;

/// The most that LibreOffice has, which is more than Excel.
constexpr uint64_t kMostRows = 1U << 24U;
constexpr uint64_t kMostColumns = 1U << 14U;
constexpr size_t kMostRowBytes = 16 * kMiB;
constexpr unsigned kSampleRows = 300;
/// A sheet of notes may say when the readings start and end, and when they were exported.
constexpr unsigned kMostDatedNotes = 3;

std::string cell_name(uint64_t row, uint64_t column) {
  std::string name = std::to_string(row + 1);
  for (++column; column > 0; column = (column - 1) / 26) name.insert(0, 1, static_cast<char>('A' + (column - 1) % 26));
  return name;
}

/// In CSV a comment has no quotes.
bool is_comment(std::string_view text) {
  return text.starts_with('#') && std::ranges::none_of(text, [](unsigned char byte) { return byte < ' '; });
}

}  // namespace

bool SheetWriter::start_sheet(std::string_view name, bool is_hidden) {
  sheets_.push_back({std::string(name), is_hidden, {spill_.size_bytes(), 0}});
  written_rows_ = filled_rows_ = timed_rows_ = 0;
  return wanted_.empty() || std::ranges::count(wanted_, name) > 0;
}

void SheetWriter::start_row(uint64_t row) {
  row_ = row;
  next_column_ = 0;
  line_.clear();
  row_has_time_ = row_has_number_ = false;
}

void SheetWriter::add(uint64_t column, const SheetCell& cell, uint32_t repeats) {
  if (cell.kind == Kind::Empty) return;
  if (column < next_column_ || column + repeats > kMostColumns) {
    fail(Fault::Invalid, "the workbook is damaged: cell {} is out of place", cell_name(row_, column));
  }
  if (cell.kind == Kind::UnsavedFormula) {
    Worksheet& sheet = sheets_.back();
    if (sheet.unsaved_formulas == 0) sheet.first_unsaved_formula = cell_name(row_, column);
    sheet.unsaved_formulas += repeats;
    return;
  }
  for (const uint64_t end = column + repeats; column < end; next_column_ = ++column) {
    line_.append(column - next_column_ + (next_column_ > 0 ? 1 : 0), kSheetSeparator);
    append(cell);
    if (line_.size() > kMostRowBytes) fail(Fault::TooLarge, "row {} is longer than the limit of 16 MiB", row_ + 1);
  }
  if (filled_rows_ >= kSampleRows) return;
  if (!row_has_time_ && (cell.kind == Kind::Date || looks_like_time(cell.text))) {
    row_has_time_ = true;
  } else if (csv_number(cell.text, '.') || csv_number(cell.text, ',')) {
    row_has_number_ = true;
  }
}

void SheetWriter::append(const SheetCell& cell) {
  if (cell.kind != Kind::Text || (line_.empty() && is_comment(cell.text))) {
    line_ += cell.text;
    return;
  }
  line_ += '"';
  for (const char byte : cell.text) line_.append(byte == '"' ? 2 : 1, byte);
  line_ += '"';
}

void SheetWriter::end_row(uint32_t repeats) {
  if (line_.empty()) return;
  if (row_ < written_rows_ || row_ + repeats > kMostRows) {
    fail(Fault::Invalid, "the workbook is damaged: row {} is out of place", row_ + 1);
  }
  line_ += '\n';
  if (spill_.size_bytes() - start_bytes_ + line_.size() * repeats > kMostWorkbookGibibytes * 1024 * kMiB) {
    fail(Fault::TooLarge, "its cells come to more than the limit of {} GiB", kMostWorkbookGibibytes);
  }
  if (row_ > written_rows_) spill_.append(std::string(row_ - written_rows_, '\n'));
  for (uint32_t i = 0; i < repeats; ++i) spill_.append(line_);
  written_rows_ = row_ + repeats;
  line_.clear();
  SpillFile::Range& text = sheets_.back().text;
  text.size_bytes = spill_.size_bytes() - text.start;
  if (filled_rows_ < kSampleRows) look_for_readings();
}

void SheetWriter::look_for_readings() {
  ++filled_rows_;
  if (row_has_time_ && (row_has_number_ || ++timed_rows_ > kMostDatedNotes)) sheets_.back().has_timed_rows = true;
}

}  // namespace weft
