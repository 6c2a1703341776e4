#pragma once

#include <optional>
#include <string>
#include <string_view>

#include <cctz/time_zone.h>

#include "store/model/time.hpp"

// Times, durations and zones as users type them. Each function throws Fault::Invalid, naming the cause and the fix.

namespace weft {

/// What a typed time leaves unsaid.
struct TimeContext {
  Time now = 0;
  std::optional<Duration> precision;  ///< The unit of a bare number; without it, the number's size tells.
  cctz::time_zone zone;               ///< Of a date with no offset. UTC by default.
};

/// A number, an ISO 8601 date, or a time relative to `context.now`.
Time parse_time(std::string_view text, const TimeContext& context);

/// ISO 8601 in UTC, for messages.
std::string format_time(Time time);

/// `90s`, `1.5h`, `1h30m`: the units are ns, us, ms, s, m, h, d and w. Never negative.
Duration parse_duration(std::string_view text);
/// Also takes `mo` and `y`, as 31 and 366 days, so that nothing goes sooner than was meant.
Duration parse_retention(std::string_view text);
/// The shortest text that `parse_duration` reads back, in days at most.
std::string format_duration(Duration duration);

/// The unit that `precision=` or `epoch=` names, in any InfluxDB spelling too. Nothing for `auto`.
std::optional<Duration> parse_precision(std::string_view text);

/// An IANA zone, by name only: the text never becomes an arbitrary path.
cctz::time_zone parse_zone(std::string_view name);

}  // namespace weft
