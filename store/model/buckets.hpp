#pragma once

#include <cstdint>
#include <vector>

#include <cctz/time_zone.h>

#include "store/model/time.hpp"
#include "store/model/totals.hpp"

namespace weft {

/// A way to cut all of time into buckets, each labelled by its first instant. Thread-safe.
class Buckets {
 public:
  /// A bucket starts whenever the zone's clock, less `offset`, shows a multiple of `width` or jumps past one.
  static Buckets of_width(Duration width, const cctz::time_zone& zone = {}, Duration offset = 0);
  /// Calendar days, counted from a Monday if `count` is a multiple of seven, and otherwise from 1970.
  static Buckets of_days(int64_t count, const cctz::time_zone& zone);
  /// Calendar months, counted from 1970.
  static Buckets of_months(int64_t count, const cctz::time_zone& zone);
  /// `range` is one bucket, and each time outside it is a bucket to itself.
  static Buckets single(TimeRange range);

  /// The bucket that holds `time`.
  [[nodiscard]] TimeRange of(Time time) const;
  /// Whether `of` looks up a zone, which makes its answers worth keeping.
  [[nodiscard]] bool needs_zone() const {
    return !utc_ || offset_ != 0 || kind_ == Kind::Days || kind_ == Kind::Months;
  }
  /// Of a usual bucket.
  [[nodiscard]] double width() const;
  /// How many buckets overlap `range`, which is not empty. Calendars and clock changes can put it out by a little.
  [[nodiscard]] double count_in(TimeRange range) const;
  /// Whether each bucket that starts in `range`, after its first instant, does so at a multiple of `step`, which
  /// divides a day.
  [[nodiscard]] bool start_on(Duration step, TimeRange range) const;

 private:
  enum class Kind { Width, Days, Months, Single };

  Buckets(Kind kind, int64_t size, const cctz::time_zone& zone) : kind_(kind), size_(size), zone_(zone) {}
  [[nodiscard]] Int128 clock_shift(Int128 time) const;
  [[nodiscard]] Int128 clock_change(Int128 before, Int128 after) const;
  [[nodiscard]] bool starts_bucket(Int128 change) const;
  [[nodiscard]] Int128 clock_start(Int128 time) const;
  [[nodiscard]] Int128 clock_end(Int128 time) const;
  [[nodiscard]] TimeRange on_calendar(Time time) const;
  [[nodiscard]] bool clock_keeps_to(Duration step, TimeRange range) const;

  Kind kind_;
  int64_t size_;  ///< In nanoseconds, days or months.
  cctz::time_zone zone_;
  bool utc_ = zone_ == cctz::utc_time_zone();
  Duration offset_ = 0;
  TimeRange single_;
};

/// Works each bucket out once, since a zone's are dear and every sensor meets the same ones.
class KnownBuckets {
 public:
  explicit KnownBuckets(const Buckets& buckets) : all_(buckets) {}

  TimeRange of(Time time);

 private:
  const Buckets& all_;
  std::vector<TimeRange> known_;
  size_t next_ = 0;  ///< The one after the last that was asked for.
};

}  // namespace weft
