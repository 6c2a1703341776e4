#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

#include "ingest/text/time_format.hpp"
#include "ingest/write_options.hpp"

namespace weft {

enum class DateOrder : uint8_t { DayFirst, MonthFirst, YearFirst };

/// A date as spreadsheets and loggers write them: `2024/6/1`, `01.06.2024`, `6/1/24`, `1-Jun-2024`, `June 1, 2024`.
struct WrittenDate {
  std::array<int, 3> parts{};
  std::optional<DateOrder> order;  ///< If the text itself tells.
  bool has_short_year = false;
  std::string_view clock;  ///< What follows it.

  static std::optional<WrittenDate> at_start_of(std::string_view text);
  /// Nothing if the calendar has no such day.
  [[nodiscard]] std::optional<CivilDate> in(DateOrder assumed) const;
};

/// Whether `text` could be a time to anyone who saw it: a date, or a count since 1970 that ends in these decades.
bool looks_like_time(std::string_view text);
/// If `text` could be a date without marks, its time_format. As a number, 202406011200 would be a time in 1976.
std::optional<std::string_view> packed_date_format(std::string_view text);
/// Whether `text` is a date with no time of day.
bool is_bare_date(std::string_view text);
/// Whether `text` is a time of day: `18:00`, `6:00:00 PM`, `18.00.00`, or if `loosely` also `18.00`.
bool is_clock(std::string_view text, bool loosely);

/// Reads the times of one file.
class CsvTimes {
 public:
  CsvTimes(const WriteOptions& options, cctz::time_zone zone, Time now);

  /// Whether `text` is a date in some order, or fits `time_format`.
  [[nodiscard]] bool is_date(std::string_view text) const;
  /// Whether it is a date, or any other time of the common grammar.
  [[nodiscard]] bool is_time(std::string_view text) const;
  [[nodiscard]] TimeReading read(std::string_view text) const;

  [[nodiscard]] bool has_format() const { return format_.has_value(); }
  /// For dates that do not tell their own, which are otherwise not read.
  void assume(std::optional<DateOrder> order) { order_ = order; }
  [[nodiscard]] std::optional<DateOrder> order() const { return order_; }

 private:
  TimeContext context_;
  std::optional<TimeFormat> format_;
  std::optional<DateOrder> order_;
};

}  // namespace weft
