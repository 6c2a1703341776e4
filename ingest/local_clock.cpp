#include "ingest/local_clock.hpp"

#include <utility>

namespace weft {

Time LocalClock::time_of(uint64_t series_hash, const TimeReading& reading, Time now) {
  const Time first = reading.time;
  const Duration repeat = reading.repeat_seconds * kSecond;
  const Time second = shifted(first, repeat);
  const auto is_near = [](Time time, Time other, Duration reach) {
    return shifted(other, -reach) < time && time < shifted(other, reach);
  };
  const auto [entry, is_new] = series_.try_emplace(series_hash, Series{first});
  Series& series = entry->second;
  const Time before = std::exchange(series.shown, first);
  if (is_new) {
    series.has_turned = is_near(second, now, repeat / 2);  // A device that reports live has no earlier row.
    return series.has_turned ? second : first;
  }
  if (first == before) return series.falls ? first : second;
  if (!is_near(first, before, repeat)) {
    series = {first, first < before};
  } else if (series.falls != (first < before)) {
    series.has_turned = true;
  }
  return series.has_turned != series.falls ? second : first;
}

}  // namespace weft
