#include "tools/weft/workbook/cell.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>

#include <fmt/compile.h>

#include "ingest/text/number.hpp"
#include "ingest/text/text.hpp"
#include "store/model/error.hpp"
#include "store/model/limits.hpp"

namespace weft {
namespace {

using std::chrono::milliseconds;

/// Decimals of up to this length are already as short as they can be.
constexpr size_t kExactDigits = 15;

milliseconds rounded(double days) { return milliseconds(std::llround(days * 86'400'000)); }

std::string clock_text(milliseconds time) {
  const std::chrono::hh_mm_ss clock(time);
  std::string text = fmt::format(FMT_COMPILE("{}{:02}:{:02}:{:02}"), clock.is_negative() ? "-" : "",
                                 clock.hours().count(), clock.minutes().count(), clock.seconds().count());
  if (clock.subseconds().count() != 0) text += fmt::format(".{:03}", clock.subseconds().count());
  return text;
}

}  // namespace

SheetCell SheetCell::of_text(std::string_view text) {
  return trimmed(text).empty() ? SheetCell() : SheetCell{Kind::Text, std::string(text)};
}

SheetCell SheetCell::of_number(std::string_view text, size_t least_digits) {
  text = trimmed(text);
  const auto number = float_in(text);
  if (!number) return of_text(text);
  if (number->is_null()) return {};
  const bool is_whole = std::ranges::all_of(text.substr(text[0] == '-' ? 1 : 0), is_digit);
  const bool is_shortest = is_whole || (text.size() <= kExactDigits && text.back() != '0');
  SheetCell cell{Kind::Number, is_shortest ? std::string(text) : fmt::to_string(number->as_float())};
  if (cell.text.size() < least_digits && std::ranges::all_of(cell.text, is_digit)) {
    cell.text.insert(0, least_digits - cell.text.size(), '0');
  }
  return cell;
}

SheetCell SheetCell::of_iso_date(std::string_view text) {
  if (text.find_first_not_of("0123456789-:.+TZ") != std::string_view::npos) return of_text(text);
  // A time of day alone lies on the day that the count of days starts from.
  if (constexpr std::string_view kDayZero = "1899-12-30T"; text.starts_with(kDayZero)) {
    return {Kind::Clock, std::string(text.substr(kDayZero.size()))};
  }
  const size_t clock = text.find('T');
  const bool is_midnight = clock != std::string_view::npos && text.find_first_not_of("T0:.", clock) == text.npos;
  return {text.empty() ? Kind::Empty : Kind::Date, std::string(is_midnight ? text.substr(0, clock) : text)};
}

/// Midnight is left out, so that a column of dates can be joined to one of times.
SheetCell SheetCell::of_date(double days_since_1970) {
  const std::chrono::sys_time<milliseconds> time(rounded(days_since_1970));
  const auto day = std::chrono::floor<std::chrono::days>(time);
  const std::chrono::year_month_day date(day);
  std::string text = fmt::format(FMT_COMPILE("{:04}-{:02}-{:02}"), static_cast<int>(date.year()),
                                 static_cast<unsigned>(date.month()), static_cast<unsigned>(date.day()));
  if (time != day) text.append("T").append(clock_text(time - day));
  return {Kind::Date, std::move(text)};
}

SheetCell SheetCell::of_clock(double days) { return {Kind::Clock, clock_text(rounded(days))}; }

void append_cell_text(std::string& text, std::string_view piece) {
  if (text.size() + piece.size() > kMiB) fail(Fault::TooLarge, "a cell is longer than the limit of 1 MiB");
  text += piece;
}

}  // namespace weft
