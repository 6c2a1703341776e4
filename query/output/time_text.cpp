#include "query/output/time_text.hpp"

#include <algorithm>
#include <cstdlib>

#include <fmt/compile.h>

#include "query/output/number_text.hpp"

namespace weft {
namespace {

constexpr int64_t kDaySeconds = kDay / kSecond;

int64_t floored(int64_t number, int64_t unit) { return number / unit - (number % unit < 0 ? 1 : 0); }

/// In whole minutes, as RFC 3339 has no place for the seconds of an old local mean time.
int offset_minutes(const cctz::time_zone& zone, int64_t second) {
  return zone.lookup(cctz::time_point<cctz::seconds>(cctz::seconds(second))).offset / 60;
}

char* write_fraction(char* out, uint32_t nanoseconds, std::optional<unsigned> digits) {
  if (digits.value_or(nanoseconds) == 0) return out;
  out[0] = '.';
  out[1] = static_cast<char>('0' + nanoseconds / kEightDigitLimit);
  const uint64_t rest = eight_digits(nanoseconds % kEightDigitLimit);
  return write_digits(out + 2, rest, digits ? *digits - 1 : 8 - std::countl_zero(rest) / 8);
}

}  // namespace

char* TimeWriter::write_new(char* out, Time time) {
  char* end = style_.epoch ? write_epoch(out, time) : write_date(out, time);
  // Reading fresh text back stalls the processor, which pays only where times repeat.
  size_ = time == time_ ? end - out : 0;
  if (size_ != 0) std::memcpy(text_.data(), out, kBytes);
  time_ = time;
  return end;
}

char* TimeWriter::write_epoch(char* out, Time time) {
  const Duration unit = *style_.epoch;
  const int64_t units = floored(time, unit);
  char* const end = write_signed(out, units);
  // In finer units, the leading digits change too often to be worth keeping.
  if (unit >= kMillisecond && units >= kEightDigitLimit) {
    stretch_start_ = (units - units % kEightDigitLimit) * unit;
    stretch_ = std::min<uint64_t>(kEightDigitLimit * unit, kMaxTime - stretch_start_);
    leading_size_ = end - out - 8;
    std::memcpy(leading_.data(), out, leading_.size());
  }
  return end;
}

char* TimeWriter::write_date(char* out, Time time) {
  const int64_t second = floored(time, kSecond);
  if (second < first_second_ || second >= end_second_) move_to(second);
  *out = '"';
  out += quoted_;
  std::memcpy(out, date_.data(), date_.size());

  const auto of_day = static_cast<uint32_t>(second - midnight_);
  const auto two_digits = [](uint32_t number) { return uint64_t{kFourDigits[number] >> 16U}; };
  constexpr uint64_t kColon = ':' - '0';
  const uint64_t clock = two_digits(of_day / 3600) | kColon << 16U | two_digits(of_day / 60 % 60) << 24U |
                         kColon << 40U | two_digits(of_day % 60) << 48U;
  out = write_digits(out + sizeof "1970-01-01", clock, 8);
  out = write_fraction(out, (time % kSecond + kSecond) % kSecond, style_.fraction_digits);

  std::memcpy(out, offset_.data(), offset_.size());
  out += offset_size_;
  *out = '"';
  return out + quoted_;
}

void TimeWriter::move_to(int64_t second) {
  const bool utc = style_.zone == cctz::utc_time_zone();
  const int minutes = utc ? 0 : offset_minutes(style_.zone, second);
  const int64_t day = floored(second + minutes * 60, kDaySeconds);
  midnight_ = day * kDaySeconds - minutes * 60;
  const bool steady = utc || (offset_minutes(style_.zone, midnight_) == minutes &&
                              offset_minutes(style_.zone, midnight_ + kDaySeconds - 1) == minutes);
  first_second_ = steady ? midnight_ : second;
  end_second_ = steady ? midnight_ + kDaySeconds : second + 1;

  const std::chrono::year_month_day date{std::chrono::sys_days(std::chrono::days(day))};
  fmt::format_to(date_.data(), FMT_COMPILE("{}-{:02}-{:02}T"), static_cast<int>(date.year()),
                 static_cast<unsigned>(date.month()), static_cast<unsigned>(date.day()));
  offset_[0] = 'Z';
  offset_size_ = minutes == 0 ? 1 : sizeof "+00:00" - 1;
  if (minutes == 0) return;
  fmt::format_to(offset_.data(), FMT_COMPILE("{}{:02}:{:02}"), minutes < 0 ? '-' : '+', std::abs(minutes) / 60,
                 std::abs(minutes) % 60);
}

}  // namespace weft
