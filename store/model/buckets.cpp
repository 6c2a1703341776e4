#include "store/model/buckets.hpp"

#include <algorithm>
#include <cmath>

namespace weft {
namespace {

constexpr double kMonthDays = 365.2425 / 12;
constexpr cctz::civil_day kMonday(1970, 1, 5);

template <typename Number>
Number rounded_down(Number number, int64_t unit) {
  const Number rest = number % unit;
  return number - (rest < 0 ? rest + unit : rest);
}

/// The bucket from `start` up to `end`, either of which may lie outside the times that exist.
TimeRange between(Int128 start, Int128 end) {
  return {static_cast<Time>(std::max<Int128>(start, kMinTime)), static_cast<Time>(std::min<Int128>(end - 1, kMaxTime))};
}

cctz::time_zone::absolute_lookup clock_at(const cctz::time_zone& zone, Int128 time) {
  const auto second = static_cast<int64_t>(rounded_down(time, kSecond) / kSecond);
  return zone.lookup(cctz::time_point<cctz::seconds>(cctz::seconds(second)));
}

/// When the zone's clock first shows `midnight`, or jumps past it.
Int128 first_instant(const cctz::time_zone& zone, cctz::civil_second midnight) {
  const auto found = zone.lookup(midnight);
  const auto instant = found.kind == cctz::time_zone::civil_lookup::SKIPPED ? found.trans : found.pre;
  return Int128{instant.time_since_epoch().count()} * kSecond;
}

}  // namespace

Buckets Buckets::of_width(Duration width, const cctz::time_zone& zone, Duration offset) {
  Buckets buckets(Kind::Width, width, zone);
  buckets.offset_ = offset % width;
  return buckets;
}

Buckets Buckets::of_days(int64_t count, const cctz::time_zone& zone) { return {Kind::Days, count, zone}; }

Buckets Buckets::of_months(int64_t count, const cctz::time_zone& zone) { return {Kind::Months, count, zone}; }

Buckets Buckets::single(TimeRange range) {
  Buckets buckets(Kind::Single, 1, {});
  buckets.single_ = range;
  return buckets;
}

TimeRange Buckets::of(Time time) const {
  if (kind_ == Kind::Single) return single_.contains(time) ? single_ : TimeRange{time, time};
  if (kind_ != Kind::Width) return on_calendar(time);
  if (needs_zone()) return between(clock_start(time), clock_end(time));
  const Duration rest = time % size_;
  const Int128 start = Int128{time} - (rest < 0 ? rest + size_ : rest);
  return between(start, start + size_);
}

double Buckets::width() const {
  const auto size = static_cast<double>(size_);
  if (kind_ == Kind::Single) return static_cast<double>(Int128{single_.last} - single_.first + 1);
  return kind_ == Kind::Width ? size : size * kDay * (kind_ == Kind::Days ? 1 : kMonthDays);
}

double Buckets::count_in(TimeRange range) const {
  const TimeRange first = of(range.first);
  if (first.contains(range.last)) return 1;
  return 2 + std::round(static_cast<double>(Int128{of(range.last).first} - first.last - 1) / width());
}

/// Whether the zone's clock is ahead by a multiple of `step` all through `range`, and is changed only at such times.
bool Buckets::clock_keeps_to(Duration step, TimeRange range) const {
  cctz::time_zone::civil_transition change;
  for (Int128 time = range.first; clock_shift(time) % step == 0;) {
    const cctz::time_point<cctz::seconds> second(
        cctz::seconds(static_cast<int64_t>(rounded_down(time, kSecond) / kSecond)));
    if (!zone_.next_transition(second, &change)) return utc_;
    const Int128 next = Int128{zone_.lookup(change.to).trans.time_since_epoch().count()} * kSecond;
    if (next > range.last) return true;
    if (next <= time || next % step != 0) break;
    time = next;
  }
  return false;
}

bool Buckets::start_on(Duration step, TimeRange range) const {
  const bool fits = kind_ == Kind::Width ? size_ % step == 0 : kind_ != Kind::Single;
  if (fits && clock_keeps_to(step, range)) return true;
  for (TimeRange bucket = of(range.first); bucket.last < range.last; bucket = of(bucket.last + 1)) {
    if ((bucket.last + 1) % step != 0) return false;
  }
  return true;
}

TimeRange KnownBuckets::of(Time time) {
  if (!all_.needs_zone()) return all_.of(time);
  if (next_ == known_.size() || !known_[next_].contains(time)) {
    auto bucket = std::ranges::lower_bound(known_, time, {}, &TimeRange::last);
    if (bucket == known_.end() || !bucket->contains(time)) bucket = known_.insert(bucket, all_.of(time));
    next_ = bucket - known_.begin();
  }
  return known_[next_++];
}

/// What to add to `time` for buckets to start at the multiples of their width.
Int128 Buckets::clock_shift(Int128 time) const { return Int128{clock_at(zone_, time).offset} * kSecond - offset_; }

/// The instant in (`before`, `after`] at which the clock is changed, given that it is.
Int128 Buckets::clock_change(Int128 before, Int128 after) const {
  const Int128 shift = clock_shift(before);
  while (after - before > 1) {
    const Int128 middle = before + (after - before) / 2;
    (clock_shift(middle) == shift ? before : after) = middle;
  }
  return after;
}

bool Buckets::starts_bucket(Int128 change) const {
  const Int128 clock = change + clock_shift(change);
  const Int128 start = rounded_down(clock, size_);
  return start == clock || start > change - 1 + clock_shift(change - 1);
}

Int128 Buckets::clock_start(Int128 time) const {
  const Int128 shift = clock_shift(time);
  const Int128 start = rounded_down(time + shift, size_) - shift;
  if (clock_shift(start) == shift) return start;
  const Int128 change = clock_change(start, time);
  if (clock_shift(change) != shift) return start;  // Several changes: a bucket of months has no clock to follow.
  return starts_bucket(change) ? change : clock_start(change - 1);
}

Int128 Buckets::clock_end(Int128 time) const {
  const Int128 shift = clock_shift(time);
  const Int128 end = rounded_down(time + shift, size_) - shift + size_;
  if (clock_shift(end) == shift) return end;
  const Int128 change = clock_change(time, end);
  return starts_bucket(change) ? change : clock_end(change);
}

TimeRange Buckets::on_calendar(Time time) const {
  const auto around = [&](auto origin) {
    auto start = origin + rounded_down<int64_t>(decltype(origin)(clock_at(zone_, time).cs) - origin, size_);
    // A clock that is put back over midnight shows the old date again, in the new day.
    if (first_instant(zone_, start + size_) <= time) start += size_;
    return between(first_instant(zone_, start), first_instant(zone_, start + size_));
  };
  if (kind_ == Kind::Months) return around(cctz::civil_month());
  return around(size_ % 7 == 0 ? kMonday : cctz::civil_day());
}

}  // namespace weft
