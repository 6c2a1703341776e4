#include "ingest/csv/row.hpp"

#include <algorithm>

#include "ingest/csv/sheet.hpp"
#include "ingest/text/padded_text.hpp"
#include "ingest/text/text.hpp"
#include "ingest/text/words.hpp"

namespace weft {
namespace {

bool ends_line(char byte) { return byte == '\n' || byte == '\r'; }

const char* start_of_next_line(const char* line_end, const char* end) {
  return line_end == end ? end : line_end + (line_end[0] == '\r' && line_end[1] == '\n' ? 2 : 1);
}

}  // namespace

inline const char* CsvRow::end_of_cell(const char* at, const char* end) const {
  for (;; ++at) {
    at = first_marked(at, [&](uint64_t word) { return marks_of(word, separator_) | marks_below(word, '\r' + 1); });
    if (*at == separator_ || ends_line(*at) || at == end) return at;
  }
}

/// `at` follows the opening quote. Returns the cell's end, or null if the quote does not close there.
const char* CsvRow::add_quoted(const char* at, const char* end) {
  const char* quote = find_byte(at, end, '"');
  const bool has_pairs = quote < end && quote[1] == '"';
  while (quote < end && quote[1] == '"') quote = find_byte(quote + 2, end, '"');
  if (quote == end) return nullptr;
  const char* stop = quote + 1;
  while (*stop == ' ' && separator_ != ' ') ++stop;
  if (*stop != separator_ && !ends_line(*stop) && stop != end) return nullptr;

  std::string_view text(at, quote);
  if (separator_ != kSheetSeparator) lines_ += count_line_feeds(text);
  if (has_pairs) {
    std::string& plain = unescaped_.emplace_front();
    for (; at < quote; at += *at == '"' ? 2 : 1) plain += *at;
    text = PaddedText(plain).view();
  }
  cells_.push_back(text);
  return stop;
}

const char* CsvRow::split(const char* at, const char* end) {
  cells_.clear();
  unescaped_.clear();
  problem_ = Problem::None;
  lines_ = 1;
  for (;; ++at) {
    while (*at == ' ') ++at;
    const char* stop = nullptr;
    if (*at == '"') {
      stop = add_quoted(at + 1, end);
    } else {
      stop = end_of_cell(at, end);
      const char* last = stop;
      while (last > at && (last[-1] == ' ' || last[-1] == '\t')) --last;
      cells_.emplace_back(at, last - at);
    }
    if (stop == nullptr || (cells_.size() > max_cells_ && !cells_.back().empty())) [[unlikely]] {
      problem_ = stop == nullptr ? Problem::OpenQuote : Problem::TooManyCells;
      stop = std::find_if(at, end, ends_line);
    }
    if (cells_.size() > max_cells_) cells_.pop_back();
    at = stop;
    if (*at != separator_) break;
  }
  while (!cells_.empty() && cells_.back().empty()) cells_.pop_back();
  return start_of_next_line(at, end);
}

}  // namespace weft
