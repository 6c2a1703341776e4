#include "ingest/csv/dates.hpp"

#include <algorithm>
#include <chrono>

#include "ingest/text/number.hpp"
#include "ingest/text/text.hpp"

namespace weft {
namespace {

constexpr std::array<std::string_view, 12> kMonths{"january",   "february", "march",    "april",
                                                   "may",       "june",     "july",     "august",
                                                   "september", "october",  "november", "december"};

struct Part {
  int number = 0;
  size_t digits = 0;  ///< None for a month's name.
};

std::optional<Part> take_part(std::string_view& text) {
  Part part;
  for (; part.digits < std::min<size_t>(text.size(), 5) && is_digit(text[part.digits]); ++part.digits) {
    part.number = part.number * 10 + (text[part.digits] - '0');
  }
  text.remove_prefix(part.digits);
  if (part.digits > 0) return part.digits <= 2 || part.digits == 4 ? std::optional(part) : std::nullopt;
  const auto is_letter = [](char byte) { return to_lower(byte) >= 'a' && to_lower(byte) <= 'z'; };
  const std::string word = lower_case({text.begin(), std::ranges::find_if_not(text, is_letter)});
  for (size_t month = 0; month < kMonths.size() && word.size() >= 3; ++month) {
    if (!kMonths[month].starts_with(word)) continue;
    text.remove_prefix(word.size());
    return Part{static_cast<int>(month) + 1, 0};
  }
  return std::nullopt;
}

/// Takes any of `marks` and any spaces, and returns the first byte taken, or 0.
char take_mark(std::string_view& text, std::string_view marks) {
  const std::string_view before = text;
  if (!text.empty() && std::ranges::find(marks, text[0]) != marks.end()) text.remove_prefix(1);
  while (text.starts_with(' ')) text.remove_prefix(1);
  return text.size() == before.size() ? '\0' : before[0];
}

/// Whether `text` is a date in some order, and perhaps a time of day.
bool is_written_date(std::string_view text) {
  const auto date = WrittenDate::at_start_of(text);
  return date && (date->in(DateOrder::DayFirst) || date->in(DateOrder::MonthFirst) || date->in(DateOrder::YearFirst)) &&
         read_clock({2000, 1, 1}, date->clock, {}).ok();
}

}  // namespace

std::optional<WrittenDate> WrittenDate::at_start_of(std::string_view text) {
  std::array<Part, 3> parts;
  std::array<char, 3> marks{};
  for (size_t i = 0; i < parts.size(); ++i) {
    const auto part = take_part(text);
    if (!part) return std::nullopt;
    parts[i] = *part;
    marks[i] = take_mark(text, i < 2 ? "/.-," : "T,._");
    if (marks[i] == '\0' && (i < 2 || !text.empty())) return std::nullopt;
  }
  const bool is_named = parts[0].digits == 0 || parts[1].digits == 0;
  if (!is_named && (marks[0] != marks[1] || marks[0] == ' ' || marks[0] == ',')) return std::nullopt;
  if (parts[2].digits == 0 || parts[1].digits == 4 || parts[0].digits + parts[1].digits == 0) return std::nullopt;
  if (parts[0].digits == 4 ? parts[2].digits == 4 : parts[2].digits == 1) return std::nullopt;

  WrittenDate date{{parts[0].number, parts[1].number, parts[2].number},
                   std::nullopt,
                   parts[0].digits != 4 && parts[2].digits != 4,
                   text};
  if (is_named) date.order = parts[0].digits == 0 ? DateOrder::MonthFirst : DateOrder::DayFirst;
  if (parts[0].digits == 4) date.order = DateOrder::YearFirst;
  return date;
}

std::optional<CivilDate> WrittenDate::in(DateOrder assumed) const {
  const DateOrder used = order.value_or(assumed);
  if (used == DateOrder::YearFirst && !order && !has_short_year) return std::nullopt;
  CivilDate date{parts[2], parts[1], parts[0]};
  if (used == DateOrder::MonthFirst) std::swap(date.month, date.day);
  if (used == DateOrder::YearFirst) std::swap(date.year, date.day);
  if (has_short_year) date.year += date.year < 69 ? 2000 : 1900;  // As POSIX has it.
  return (std::chrono::year(date.year) / date.month / date.day).ok() ? std::optional(date) : std::nullopt;
}

bool looks_like_time(std::string_view text) {
  constexpr TimeRange kTheseDecades{600'000'000 * kSecond, 4'200'000'000 * kSecond};
  if (is_written_date(text)) return true;
  const TimeReading reading = read_time(text.substr(0, text.find(',')), {});
  return reading.ok() && kTheseDecades.contains(reading.time);
}

std::optional<std::string_view> packed_date_format(std::string_view text) {
  for (const std::string_view format : {"%Y%m%d", "%Y%m%d%H%M", "%Y%m%d%H%M%S"}) {
    if (text.size() != format.size() + 2 || text < "19" || text >= "21" || !std::ranges::all_of(text, is_digit))
      continue;
    if (read_time(fmt::format("{}T{:0<4}", text.substr(0, 8), text.substr(8)), {}).ok()) return format;
  }
  return std::nullopt;
}

bool is_bare_date(std::string_view text) {
  const auto date = WrittenDate::at_start_of(text);
  return date && date->clock.empty();
}

bool is_clock(std::string_view text, bool loosely) {
  const bool marked = text.find(':') != std::string_view::npos || std::ranges::count(text, '.') >= (loosely ? 1 : 2);
  return marked && read_clock({2000, 1, 1}, text, {}).ok();
}

CsvTimes::CsvTimes(const WriteOptions& options, cctz::time_zone zone, Time now)
    : context_{now, options.precision, zone} {
  if (!options.time_format.empty()) format_.emplace(options.time_format, zone);
}

bool CsvTimes::is_date(std::string_view text) const {
  if (format_ && format_->read(text).problem != TimeProblem::NotATime) return true;
  return is_written_date(text) || (text.size() > 8 && text[8] == 'T' && read_time(text, context_).ok());
}

bool CsvTimes::is_time(std::string_view text) const {
  return is_date(text) || read(text).problem != TimeProblem::NotATime;
}

TimeReading CsvTimes::read(std::string_view text) const {
  if (format_) return format_->read(text);
  if (!order_) {
    const TimeReading reading = read_time(text, context_);
    if (reading.problem != TimeProblem::NotATime) return reading;
  }
  if (const auto date = WrittenDate::at_start_of(text); date && (date->order || order_)) {
    const auto day = date->in(order_.value_or(DateOrder::YearFirst));
    return day ? read_clock(*day, date->clock, context_.zone) : TimeReading::failed(TimeProblem::NoSuchDate);
  }
  std::string pointed(text);
  std::ranges::replace(pointed, ',', '.');
  return read_time(pointed, context_);
}

}  // namespace weft
