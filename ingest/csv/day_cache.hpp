#pragma once

#include <string>
#include <string_view>

#include "ingest/csv/dates.hpp"

namespace weft {

/// Reads the times of rows in turn. Most differ from the one before only in their `HH:MM` or `HH:MM:SS`, and on a day
/// when the clocks do not change, that is all that needs reading.
class DayCache {
 public:
  /// As `times.read(text)`.
  TimeReading read(const CsvTimes& times, std::string_view text);

 private:
  enum class Day : uint8_t { Untried, Even, Uneven };

  void remember(std::string_view text);
  void try_day(const CsvTimes& times);

  std::string text_;  ///< A time on the day.
  size_t clock_at_ = 0;
  size_t clock_size_ = 0;  ///< 0 if it has none.
  Day day_ = Day::Untried;
  Time midnight_ = 0;
};

}  // namespace weft
