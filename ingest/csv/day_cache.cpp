#include "ingest/csv/day_cache.hpp"

#include "ingest/text/number.hpp"

namespace weft {
namespace {

/// The seconds since midnight of `HH:MM` or `HH:MM:SS`, or -1.
int seconds_of(std::string_view clock) {
  const auto number = [&](size_t at, int limit) {
    const int value = (clock[at] - '0') * 10 + (clock[at + 1] - '0');
    const bool is_sound = is_digit(clock[at]) && is_digit(clock[at + 1]) && (at == 0 || clock[at - 1] == ':');
    return is_sound && value < limit ? value : -1;
  };
  const int hour = number(0, 24);
  const int minute = number(3, 60);
  const int second = clock.size() > sizeof "HH:MM" ? number(6, 60) : 0;
  return hour < 0 || minute < 0 || second < 0 ? -1 : hour * 3600 + minute * 60 + second;
}

}  // namespace

TimeReading DayCache::read(const CsvTimes& times, std::string_view text) {
  const std::string_view known = text_;
  const size_t clock_end = clock_at_ + clock_size_;
  if (clock_size_ == 0 || text.size() != known.size() || !text.starts_with(known.substr(0, clock_at_)) ||
      !text.ends_with(known.substr(clock_end))) {
    remember(text);
    return times.read(text);
  }
  if (day_ == Day::Untried) try_day(times);
  const int seconds = day_ == Day::Even ? seconds_of(text.substr(clock_at_, clock_size_)) : -1;
  return seconds < 0 ? times.read(text) : TimeReading{midnight_ + seconds * kSecond};
}

void DayCache::remember(std::string_view text) {
  const size_t colon = text.find(':');
  clock_size_ = 0;
  if (colon == std::string_view::npos || colon < 2 || colon + 3 > text.size()) return;
  text_ = text;
  clock_at_ = colon - 2;
  clock_size_ = colon + 6 <= text.size() && text[colon + 3] == ':' ? sizeof "HH:MM:SS" - 1 : sizeof "HH:MM" - 1;
  day_ = Day::Untried;
}

/// The day is even if its two ends are as far apart as they look, which also shows that those digits are its clock.
void DayCache::try_day(const CsvTimes& times) {
  const auto read_at = [&](std::string_view clock) { return times.read(text_.replace(clock_at_, clock_size_, clock)); };
  const std::string_view last_clock = std::string_view("23:59:58").substr(0, clock_size_);
  const TimeReading first = read_at(std::string_view("00:00:00").substr(0, clock_size_));
  const TimeReading last = read_at(last_clock);
  const bool is_even = first.ok() && last.ok() && first.repeat_seconds == 0 && last.repeat_seconds == 0 &&
                       last.time == shifted(first.time, seconds_of(last_clock) * kSecond);
  day_ = is_even && last.time < kMaxTime - kMinute ? Day::Even : Day::Uneven;
  midnight_ = first.time;
}

}  // namespace weft
