#include "store/model/buckets.hpp"

#include <gtest/gtest.h>

#include "store/model/time_grammar.hpp"

namespace weft {
namespace {

Time at(std::string_view text) { return parse_time(text, {}); }

TimeRange span(std::string_view start, std::string_view end) { return {at(start), at(end) - 1}; }

TEST(Buckets, RoundDownBefore1970) { EXPECT_EQ(Buckets::of_width(kMinute).of(-1), (TimeRange{-kMinute, -1})); }

TEST(Buckets, TakeAnOffset) {
  EXPECT_EQ(Buckets::of_width(kHour, {}, -10 * kMinute).of(0), (TimeRange{-10 * kMinute, 50 * kMinute - 1}));
}

TEST(Buckets, StartOnTheLocalHour) {
  EXPECT_EQ(Buckets::of_width(kHour, parse_zone("Asia/Kathmandu")).of(at("2024-01-01T10:10+05:45")),
            span("2024-01-01T10:00+05:45", "2024-01-01T11:00+05:45"));
}

TEST(Buckets, StayOnTheClockWhenItChanges) {
  const cctz::time_zone paris = parse_zone("Europe/Paris");
  EXPECT_EQ(Buckets::of_width(6 * kHour, paris).of(at("2023-10-29T05:00+01:00")),
            span("2023-10-29T00:00+02:00", "2023-10-29T06:00+01:00"));
  EXPECT_EQ(Buckets::of_width(kHour, paris).of(at("2023-10-29T02:30+02:00")),
            span("2023-10-29T02:00+02:00", "2023-10-29T02:00+01:00"));
  EXPECT_EQ(Buckets::of_width(2 * kHour, paris).of(at("2023-03-26T03:30+02:00")),
            span("2023-03-26T03:00+02:00", "2023-03-26T04:00+02:00"));
}

TEST(Buckets, StartADayWithNoMidnightAtItsFirstInstant) {
  EXPECT_EQ(Buckets::of_days(1, parse_zone("America/Santiago")).of(at("2024-09-08T12:00-03:00")),
            span("2024-09-08T01:00-03:00", "2024-09-09T00:00-03:00"));
}

TEST(Buckets, FollowTheCalendar) {
  const Time sunday = at("2024-02-18T12:00Z");
  EXPECT_EQ(Buckets::of_days(7, {}).of(sunday), span("2024-02-12", "2024-02-19"));
  EXPECT_EQ(Buckets::of_months(1, {}).of(sunday), span("2024-02-01", "2024-03-01"));
  EXPECT_EQ(Buckets::of_months(3, {}).of(sunday), span("2024-01-01", "2024-04-01"));
  EXPECT_EQ(Buckets::of_months(12, {}).of(at("1969-07-20")), span("1969-01-01", "1970-01-01"));
  EXPECT_EQ(Buckets::of_months(1, {}).count_in(span("2023-01-31", "2024-01-02")), 13);
}

TEST(Buckets, TileTimeInTheOddestZones) {
  for (const char* name :
       {"Australia/Lord_Howe", "America/St_Johns", "Pacific/Apia", "America/Havana", "Asia/Tehran"}) {
    const cctz::time_zone zone = parse_zone(name);
    for (const Buckets& buckets :
         {Buckets::of_width(100 * kMinute, zone), Buckets::of_width(3 * kHour, zone, kMinute),
          Buckets::of_width(kDay, zone), Buckets::of_days(1, zone), Buckets::of_months(1, zone)}) {
      for (Time start = buckets.of(at("2010-09-01")).first; start < at("2012-01-05");) {
        const TimeRange bucket = buckets.of(start);
        ASSERT_EQ(bucket.first, start) << name;
        ASSERT_EQ(buckets.of(bucket.last), bucket) << name;
        ASSERT_EQ(buckets.of(start + (bucket.last - start) / 2), bucket) << name;
        start = bucket.last + 1;
      }
    }
  }
}

TEST(Buckets, StopAtTheEndsOfTime) {
  const cctz::time_zone zone = parse_zone("Asia/Tokyo");
  for (const Buckets& buckets :
       {Buckets::of_width(kHour), Buckets::of_width(kMaxTime, zone), Buckets::of_months(12, zone)}) {
    EXPECT_EQ(buckets.of(kMinTime).first, kMinTime);
    EXPECT_EQ(buckets.of(kMaxTime).last, kMaxTime);
  }
}

}  // namespace
}  // namespace weft
