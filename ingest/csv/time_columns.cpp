#include "ingest/csv/time_columns.hpp"

#include <algorithm>

#include "ingest/csv/header_zone.hpp"
#include "ingest/text/text.hpp"
#include "store/model/error.hpp"

namespace weft {
namespace {

using Places = std::vector<size_t>;

/// Tells dates from times of day by what the first rows hold.
class TimeColumns {
 public:
  TimeColumns(const CsvHeader& header, Sample data, const CsvTimes& times)
      : header_(header), names_(header.names), data_(data), times_(times) {}

  [[nodiscard]] size_t only_column_of_dates() const {
    Places dates;
    for (size_t place = 0; place < names_.size(); ++place) {
      const bool is_clock_of_last = !dates.empty() && dates.back() + 1 == place && holds_clocks(place, false);
      if (holds_dates(data_, place, times_) && !is_clock_of_last) dates.push_back(place);
    }
    if (dates.empty()) {
      fail(Fault::Invalid,
           "the file has no time column{}; name it with time_key=COLUMN, repeated if it is in several, and if need be "
           "give time_format",
           header_.likely_columns(looks_like_time));
    }
    if (dates.size() > 1) {
      fail(Fault::Invalid, "both {} and {} hold dates; choose with time_key=COLUMN", Quoted{names_[dates[0]]},
           Quoted{names_[dates[1]]});
    }
    return dates[0];
  }

  /// The column, and the date or the time of day that it lacks.
  [[nodiscard]] Places completed(size_t place) const {
    const auto fits_format = [&](std::string_view cell) { return times_.read(cell).ok(); };
    if (times_.has_format() && mostly(data_, place, fits_format)) return {place};
    if (const auto date = holds_clocks(place, true) ? date_for_clock(place) : std::nullopt) return {*date, place};
    for (const size_t neighbour : {place + 1, place - 1}) {
      if (neighbour >= names_.size()) continue;
      if (holds_bare_dates(place) && holds_clocks(neighbour, false)) return {place, neighbour};
      if (!times_.has_format()) continue;
      for (const Places& pair : {Places{neighbour, place}, Places{place, neighbour}}) {
        if (std::ranges::any_of(data_, [&](const SampleRow& row) { return fits_format(row.joined(pair)); }))
          return pair;
      }
    }
    if (holds_clocks(place, false) && !holds_dates(data_, place, times_) && !times_.has_format()) {
      fail(Fault::Invalid, "column {} holds only a time of day; join it to its date with time_key=DATE&time_key=TIME",
           Quoted{names_[place]});
    }
    return {place};
  }

 private:
  /// Never past the header, though a row may be wider.
  [[nodiscard]] bool holds_bare_dates(size_t place) const {
    return place < names_.size() && mostly(data_, place, is_bare_date);
  }

  [[nodiscard]] bool holds_clocks(size_t place, bool loosely) const {
    return mostly(data_, place, [&](std::string_view cell) { return is_clock(cell, loosely); });
  }

  /// The column of dates beside a column of times of day, or else the only one.
  [[nodiscard]] std::optional<size_t> date_for_clock(size_t clock) const {
    if (clock > 0 && holds_bare_dates(clock - 1)) return clock - 1;
    if (holds_bare_dates(clock + 1) && !holds_clocks(clock + 1, false)) return clock + 1;
    Places dates;
    for (size_t place = 0; place < names_.size(); ++place) {
      if (place != clock && holds_bare_dates(place) && !holds_clocks(place, false)) dates.push_back(place);
    }
    return dates.size() == 1 ? std::optional(dates[0]) : std::nullopt;
  }

  const CsvHeader& header_;
  std::span<const std::string> names_;
  Sample data_;
  const CsvTimes& times_;
};

}  // namespace

Places find_time_columns(const CsvHeader& header, Sample data, const KeyOptions& keys, const CsvTimes& times) {
  Places places;
  for (const std::string& key : keys.time) {
    const auto place = header.place_of(KeyRole::Timestamp, places.size());
    if (!place) header.fail_for_lack_of("time_key", key);
    places.push_back(*place);
  }
  if (places.size() > 1) return places;
  const TimeColumns columns(header, data, times);
  const auto named = header.place_of(KeyRole::Timestamp);
  return columns.completed(named ? *named : columns.only_column_of_dates());
}

std::string first_time_in(Sample data, std::span<const size_t> time_places, const CsvTimes& times) {
  const auto row =
      std::ranges::find_if(data, [&](const SampleRow& each) { return times.is_time(each.joined(time_places)); });
  return row == data.end() ? "" : row->joined(time_places);
}

void settle_times(CsvHeader& header, Sample top, std::string_view first_time, const WriteOptions& options,
                  const CsvTimes& times) {
  if (const auto format = packed_date_format(first_time); format && !times.has_format() && !options.precision) {
    fail(Fault::Invalid, "the times could be dates without marks, or numbers; add time_format={}, or precision",
         *format);
  }
  if (options.zone_is_given || !times.is_date(first_time)) return;
  const TimeReading elsewhere = CsvTimes(options, cctz::fixed_time_zone(std::chrono::hours(1)), 0).read(first_time);
  if (!elsewhere.ok() || elsewhere.time != times.read(first_time).time) header.zone = zone_in_header(header, top);
}

}  // namespace weft
