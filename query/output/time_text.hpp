#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>

#include <cctz/time_zone.h>

#include "query/output/number_text.hpp"
#include "store/model/time.hpp"

namespace weft {

constexpr unsigned kAllFractionDigits = 9;

struct TimeStyle {
  std::optional<Duration> epoch;  ///< If set, times are whole numbers of this unit, floored; if not, RFC 3339.
  cctz::time_zone zone;
  std::optional<unsigned> fraction_digits;  ///< By default, as many as each time needs.
};

/// Writes times as text, fastest when each is near the one before.
class TimeWriter {
 public:
  /// The room that `write` needs, however short the text.
  static constexpr size_t kBytes = 48;

  /// With `quoted`, dates are JSON strings.
  explicit TimeWriter(const TimeStyle& style = {}, bool quoted = true) : style_(style), quoted_(quoted) {}

  /// Returns the text's end.
  char* write(char* out, Time time) {
    if (const uint64_t since = static_cast<uint64_t>(time) - stretch_start_; since < stretch_) {
      std::memcpy(out, leading_.data(), leading_.size());
      return write_digits(out + leading_size_, eight_digits(since / static_cast<uint64_t>(*style_.epoch)), 8);
    }
    if (time != time_ || size_ == 0) return write_new(out, time);
    std::memcpy(out, text_.data(), kBytes);
    return out + size_;
  }

 private:
  char* write_new(char* out, Time time);
  char* write_epoch(char* out, Time time);
  char* write_date(char* out, Time time);
  void move_to(int64_t second);

  TimeStyle style_;
  bool quoted_;

  Time time_ = 0;  ///< The last one written, and its text if it has been asked for twice.
  size_t size_ = 0;
  std::array<char, kBytes> text_{};

  // Times whose numbers differ only in their last eight digits, and the digits before those.
  uint64_t stretch_start_ = 0;
  uint64_t stretch_ = 0;
  std::array<char, 16> leading_{};
  size_t leading_size_ = 0;

  // Seconds since 1970 that share a date and an offset.
  int64_t first_second_ = 0;
  int64_t end_second_ = 0;
  int64_t midnight_ = 0;
  std::array<char, 16> date_{};
  std::array<char, 8> offset_{};
  size_t offset_size_ = 0;
};

}  // namespace weft
