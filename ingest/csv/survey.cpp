#include "ingest/csv/survey.hpp"

#include <algorithm>

#include "ingest/csv/cells.hpp"
#include "ingest/text/number.hpp"
#include "ingest/text/text.hpp"
#include "store/model/error.hpp"

namespace weft {
namespace {

constexpr std::array kOrders{DateOrder::DayFirst, DateOrder::MonthFirst, DateOrder::YearFirst};

/// The time_format of `text`, which starts with a date of three numbers.
std::string format_that_fits(std::string_view text, DateOrder order) {
  const bool has_noon = text.find_first_of("Mm") != std::string_view::npos;
  std::string codes = std::array{"dmy", "mdy", "ymd"}[static_cast<size_t>(order)];
  if (!WrittenDate::at_start_of(text).value_or(WrittenDate{}).has_short_year) std::ranges::replace(codes, 'y', 'Y');
  codes += has_noon ? "IMSf" : "HMSf";
  std::string format;
  for (size_t numbers = 0; !text.empty();) {
    if (numbers > 3 && std::string_view("+-Z").find(text[0]) != std::string_view::npos) return format + "%z";
    if (is_digit(text[0]) && numbers < codes.size()) {
      format += {'%', codes[numbers++]};
      text.remove_prefix(std::ranges::find_if_not(text, is_digit) - text.begin());
    } else if (text.find_first_of("Mm") == 1 && text[0] != ' ') {
      format += "%p";
      text.remove_prefix(2);
    } else {
      format += text[0] >= ' ' && text[0] <= '~' ? text[0] : '?';  // It goes into a message, unquoted.
      text.remove_prefix(1);
    }
  }
  return format;
}

/// Like `12.345`: a quick test for files that are full of those.
bool is_plainly_doubtful(std::string_view cell) {
  if (cell.starts_with('-')) cell.remove_prefix(1);
  const char* start = cell.data();
  const unsigned whole = leading_digits(start).count;
  return whole - 1 < 3 && cell.size() == whole + 4 && cell[0] != '0' && leading_digits(start + whole + 1).count == 3;
}

}  // namespace

void OrderSurvey::see(std::string_view time, uint64_t line) {
  if (!last_date_.empty() && time.starts_with(last_date_)) return;
  const auto date = WrittenDate::at_start_of(time);
  if (!date) return;
  last_date_ = time.substr(0, time.size() - date->clock.size());
  const auto is_real = [&](DateOrder order) { return date->in(order).has_value(); };
  if (date->order || std::ranges::none_of(kOrders, is_real)) return;
  for (const DateOrder order : kOrders) {
    if (!is_real(order)) against_[static_cast<size_t>(order)].note(line, time);
  }
  if (date->parts[0] != date->parts[1]) telling_.note(line, time);
  const auto changed = [&](size_t part) { return first_ && date->parts[part] != last_parts_[part]; };
  steps_of_a_day_ += changed(2) ? -1 : changed(0) && !changed(1) ? 1 : 0;
  first_.note(line, time);
  last_parts_ = date->parts;
}

std::optional<DateOrder> OrderSurvey::likeliest() const {
  const auto* open = std::ranges::find(against_, 0U, &CsvExample::line);
  return first_ && open != against_.end() ? std::optional(kOrders[open - against_.begin()]) : std::nullopt;
}

std::optional<DateOrder> OrderSurvey::settle() const {
  const auto& [not_day_first, not_month_first, not_year_first] = against_;
  if (not_day_first && not_month_first && not_year_first) {
    fail(Fault::Invalid,
         "the dates disagree on day and month: {} on line {}, but {} on line {}; mend them, or give time_format",
         Quoted{not_day_first.text}, not_day_first.line, Quoted{not_month_first.text}, not_month_first.line);
  }
  const CsvExample& shown = telling_ ? telling_ : first_;
  std::vector<std::string> formats;
  for (const DateOrder order : kOrders) {
    if (!against_[static_cast<size_t>(order)]) formats.push_back(format_that_fits(shown.text, order));
  }
  // A first part that moves on while the others stay is no year; and 01/01 is the same day either way.
  const bool may_be_year_first = !not_year_first && steps_of_a_day_ <= 0;
  const bool may_be_swapped = !not_day_first && !not_month_first && telling_;
  if (!first_ || formats.size() == 1 || (!may_be_year_first && !may_be_swapped)) return likeliest();
  fail(Fault::Invalid, "line {}: the file does not show the order of day, month and year in {}; give time_format as {}",
       shown.line, Quoted{shown.text}, fmt::join(formats, " or "));
}

bool MarkSurvey::may_spell_number(std::string_view cell, CsvColumns::Values& column) const {
  if (cell.empty() || !is_sheet_text(cell) || column.keeps_text) return false;
  column.keeps_text = is_code(cell) && !is_listed(column.name, options_.keys.numbers);
  return true;
}

void MarkSurvey::see(const CsvRow& row, size_t columns, uint64_t line) {
  if (seen_.size() < columns) seen_.resize(columns);
  for (size_t column = 0; column < columns; ++column) {
    Seen& seen = seen_[column];
    const std::string_view cell = row.cell(columns_[column].place);
    if (is_sheet_ && !may_spell_number(cell, columns_[column])) continue;
    const auto is_news = [&](char byte) { return (byte == '.' || byte == ',') && byte != seen.mark; };
    if (std::ranges::none_of(cell, is_news) || (seen.doubt && is_plainly_doubtful(cell))) continue;
    const bool with_point = csv_number(cell, '.').has_value();
    const bool with_comma = csv_number(cell, ',').has_value();
    if (with_point && with_comma) seen.doubt.note(line, cell);
    if (with_point == with_comma) continue;
    if (seen.mark == 0) seen.mark = with_point ? '.' : ',';
    if (with_point != (seen.mark == '.')) seen.has_both = true;
  }
}

void MarkSurvey::settle(char separator) const {
  const std::optional<char> given = options_.csv.decimal;
  const auto shown = [&](char mark) { return std::ranges::count(seen_, mark, &Seen::mark) > 0; };
  // Between commas, and beside decimal points, "1,2" is text.
  const bool commas_are_text = separator == ',' && given != ',' && (given || shown('.'));
  const bool points_are_usual = separator != ';' && (commas_are_text || !shown(','));
  for (size_t column = 0; column < columns_.size(); ++column) {
    if (columns_[column].keeps_text) continue;
    const auto& [mark, has_both, doubt] = column < seen_.size() ? seen_[column] : Seen();
    const bool shows_one = mark != 0 && !has_both;
    const bool is_usual = mark == 0 && points_are_usual && doubt.text.find('.') != std::string::npos;
    if (doubt && !shows_one && !is_usual && !given) {
      fail(Fault::Invalid,
           "line {}: the mark in {} could be for decimals or for thousands, and {} does not show which; say which "
           "marks its decimals with decimal=point or decimal=comma",
           doubt.line, Quoted{doubt.text}, Quoted{columns_[column].name});
    }
    columns_[column].point = commas_are_text && !doubt ? '.'
                             : shows_one               ? mark
                                                       : given.value_or(mark == ',' ? ',' : '.');
  }
}

}  // namespace weft
