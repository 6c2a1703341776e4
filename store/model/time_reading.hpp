#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "store/model/time_grammar.hpp"

// The time grammar for parsers, which meet bad times by the million: nothing here throws.

namespace weft {

enum class TimeProblem : uint8_t { None, NotATime, NoSuchDate, TooSmall, OutOfRange, Skipped };

struct TimeReading {
  Time time = 0;
  /// If the local clock showed this time twice, how many seconds after `time` it did so again.
  int32_t repeat_seconds = 0;
  TimeProblem problem = TimeProblem::None;

  static TimeReading failed(TimeProblem problem) { return {0, 0, problem}; }
  [[nodiscard]] bool ok() const { return problem == TimeProblem::None; }
};

struct CivilDate {
  int year = 0;
  int month = 0;
  int day = 0;
};

/// As `parse_time`, but 0 needs a precision like any other small number. A time that is out of range has the
/// end of time that it is past.
TimeReading read_time(std::string_view text, const TimeContext& context);

/// The unit that a number's size implies, or 0 if it is too small to tell.
constexpr Duration implied_unit(uint64_t magnitude) {
  if (magnitude >= 100'000'000'000'000'000) return 1;
  if (magnitude >= 100'000'000'000'000) return kMicrosecond;
  if (magnitude >= 100'000'000'000) return kMillisecond;
  return magnitude >= 100'000'000 ? kSecond : 0;
}

inline TimeReading time_of_number(uint64_t magnitude, bool negative, std::optional<Duration> precision) {
  const Duration unit = precision ? *precision : implied_unit(magnitude);
  if (unit == 0) return TimeReading::failed(TimeProblem::TooSmall);
  Time time = 0;
  if (__builtin_mul_overflow(magnitude, negative ? -unit : unit, &time)) {
    return TimeReading::failed(TimeProblem::OutOfRange);
  }
  return {time};
}

/// When the clock of `zone` was `seconds` and `nanoseconds` past the start of 1970.
TimeReading local_time(int64_t seconds, Duration nanoseconds, const cctz::time_zone& zone);

/// The time on `date` that `clock` gives: nothing for the day's start, or `21:05[:58[.898]][ PM][Z|+02:00]`.
/// The parts may be parted by dots too. With no offset, it is on the clock of `zone`.
TimeReading read_clock(CivilDate date, std::string_view clock, const cctz::time_zone& zone);

/// The cause and the fix, for a message.
std::string describe(TimeProblem problem, std::string_view text);

}  // namespace weft
