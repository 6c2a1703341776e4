#pragma once

#include <optional>
#include <string_view>

#include "ingest/text/number.hpp"
#include "store/model/time_reading.hpp"

namespace weft {

/// What `read_time` gives for the usual count since 1970, such as 1735689605 or 1735689605.262, in a tenth of the time.
/// Nothing for other text. `text` lies in padded text.
[[gnu::always_inline]] inline std::optional<TimeReading> counted_time_in(std::string_view text,
                                                                         std::optional<Duration> precision) {
  const std::optional<PlainDecimal> number = plain_decimal_in(text);
  if (!number) return std::nullopt;
  TimeReading reading = time_of_number(number->whole, false, precision);
  if (number->fraction.count == 0) return reading;
  // A smaller number with a point may be part of a date.
  const Duration unit = precision.value_or(implied_unit(number->whole));
  if (implied_unit(number->whole) == 0 || unit > kSecond || !reading.ok()) return std::nullopt;
  const uint64_t part = number->fraction.value * unit / kPowersOfTen[number->fraction.count];
  return __builtin_add_overflow(reading.time, part, &reading.time) ? std::nullopt : std::optional(reading);
}

}  // namespace weft
