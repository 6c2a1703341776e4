#include "store/model/time_grammar.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <chrono>
#include <filesystem>

#include "store/model/ascii.hpp"
#include "store/model/error.hpp"
#include "store/model/names.hpp"
#include "store/model/time_reading.hpp"

namespace weft {
namespace {

__extension__ using Wide = __int128;

struct Unit {
  std::string_view name;
  Duration size;
};

/// A name comes before any that it starts with.
constexpr std::array<Unit, 9> kUnits{{{"w", 7 * kDay},
                                      {"d", kDay},
                                      {"h", kHour},
                                      {"ms", kMillisecond},
                                      {"m", kMinute},
                                      {"s", kSecond},
                                      {"us", kMicrosecond},
                                      {"µs", kMicrosecond},
                                      {"ns", 1}}};

bool take(std::string_view& text, std::string_view start) {
  if (!text.starts_with(start)) return false;
  text.remove_prefix(start.size());
  return true;
}

bool take_any(std::string_view& text, std::string_view bytes) {
  if (text.empty() || std::ranges::find(bytes, text[0]) == bytes.end()) return false;
  text.remove_prefix(1);
  return true;
}

bool take_digits(std::string_view& text, size_t least, size_t most, int& number) {
  size_t count = 0;
  for (number = 0; count < most && count < text.size() && is_digit(text[count]); ++count) {
    number = number * 10 + (text[count] - '0');
  }
  text.remove_prefix(count);
  return count >= least;
}

TimeReading narrowed(Wide time) {
  if (time < kMinTime || time > kMaxTime) return {time < 0 ? kMinTime : kMaxTime, 0, TimeProblem::OutOfRange};
  return {static_cast<Time>(time)};
}

/// An unsigned decimal number, kept exactly: `digits` x 10^`exponent`.
struct Decimal {
  static constexpr Wide kHuge = Wide{1} << 72U;  ///< Past any time, and still safe to multiply by a year.

  Wide digits = 0;
  int64_t exponent = 0;

  /// Drops what is left of a nanosecond, and stops growing once it is out of range.
  [[nodiscard]] Wide times(Duration unit) const {
    Wide product = digits * unit;
    for (int64_t power = exponent; power > 0 && product != 0 && product < kHuge; --power) product *= 10;
    for (int64_t power = exponent; power < 0 && product != 0; ++power) product /= 10;
    return std::min(product, kHuge);
  }
};

std::optional<Decimal> take_decimal(std::string_view& text) {
  Decimal number;
  bool any = false;
  for (bool fraction = false; !text.empty(); text.remove_prefix(1)) {
    if (text[0] == '.' && !fraction) {
      fraction = true;
      continue;
    }
    if (!is_digit(text[0])) break;
    any = true;
    const bool fits = number.digits < Decimal::kHuge / 10;
    if (fits) number.digits = number.digits * 10 + (text[0] - '0');
    number.exponent += (fits ? 0 : 1) - (fraction ? 1 : 0);
  }
  return any ? std::optional(number) : std::nullopt;
}

std::optional<Wide> read_duration(std::string_view text, std::span<const Unit> units = kUnits) {
  Wide sum = 0;
  do {
    const auto number = take_decimal(text);
    const auto unit = std::ranges::find_if(units, [&](const Unit& one) { return text.starts_with(one.name); });
    if (!number || unit == units.end()) return std::nullopt;
    text.remove_prefix(unit->name.size());
    sum += number->times(unit->size);
  } while (!text.empty());
  return sum;
}

Duration parse_duration_in(std::span<const Unit> units, std::string_view longest_units, std::string_view text) {
  if (text == "0") return 0;
  const auto duration = read_duration(text, units);
  if (!duration) {
    fail(Fault::Invalid, "{} is not a duration; write it like 90s or 1h30m, in ns, us, ms, s, m, h, {}",
         in_quotes(text), longest_units);
  }
  if (*duration > kMaxTime) fail(Fault::Invalid, "duration {} is too long; the most is 106751d", in_quotes(text));
  return static_cast<Duration>(*duration);
}

TimeReading read_number(std::string_view text, std::optional<Duration> precision) {
  const bool negative = take(text, "-");
  auto number = take_decimal(text);
  if (number && take_any(text, "eE")) {
    const bool down = take(text, "-");
    if (!down) take_any(text, "+ ");
    int power = 0;
    if (!take_digits(text, 1, 4, power)) return TimeReading::failed(TimeProblem::NotATime);
    number->exponent += down ? -power : power;
  }
  if (!number || !text.empty()) return TimeReading::failed(TimeProblem::NotATime);
  const Duration unit = precision.value_or(implied_unit(std::min<Wide>(number->times(1), kMaxTime)));
  if (unit == 0) return TimeReading::failed(TimeProblem::TooSmall);
  return narrowed(negative ? -number->times(unit) : number->times(unit));
}

TimeReading read_relative(std::string_view text, Time now) {
  const bool named = take(text, "now");
  if (named && text.empty()) return {now};
  const bool back = take(text, "-");
  const auto offset = back || take_any(text, "+ ") ? read_duration(text) : std::nullopt;
  if (!offset) return TimeReading::failed(TimeProblem::NotATime);
  return narrowed(back ? now - *offset : now + *offset);
}

/// Takes hours, minutes and seconds, with or without marks between them, and AM or PM.
std::optional<Duration> take_time_of_day(std::string_view& text) {
  int hour = 0;
  int minute = 0;
  int second = 0;
  Duration fraction = 0;
  if (!take_digits(text, 1, 2, hour)) return std::nullopt;
  const std::string_view mark = text.starts_with(':') ? ":" : text.starts_with('.') ? "." : "";
  const auto take_mark = [&] { return mark.empty() ? !text.empty() && is_digit(text[0]) : take(text, mark); };
  if (take_mark() && !take_digits(text, 2, 2, minute)) return std::nullopt;
  if (take_mark()) {
    if (!take_digits(text, 2, 2, second)) return std::nullopt;
    if (take_any(text, ".,")) {
      if (text.empty() || !is_digit(text[0])) return std::nullopt;
      for (Duration unit = kSecond / 10; !text.empty() && is_digit(text[0]); unit /= 10, text.remove_prefix(1)) {
        fraction += unit * (text[0] - '0');
      }
    }
  }
  if (std::string_view rest = text; rest.size() >= 2) {
    if (!take(rest, " ")) take(rest, "\u202f");  // Newer locale data puts a narrow space here.
    const bool afternoon = take_any(rest, "pP");
    if ((afternoon || take_any(rest, "aA")) && (take_any(rest, "mM") || take(rest, ".m."))) {
      if (hour > 12) return std::nullopt;
      hour = hour % 12 + (afternoon ? 12 : 0);
      text = rest;
    }
  }
  const Duration time = hour * kHour + minute * kMinute + second * kSecond + fraction;
  return minute > 59 || second > 60 || time > kDay ? std::nullopt : std::optional(time);
}

/// Takes a zone's abbreviation, which says nothing without an offset: several zones share one.
bool take_zone_name(std::string_view& text) {
  const size_t size = std::min(text.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ"), text.size());
  if (size < 3 || size > 5) return false;
  text.remove_prefix(size);
  return true;
}

/// The seconds east of UTC that all of `text` gives: `Z`, `+02:00`, `GMT+2`, `CEST+0200` or `+0200 CEST`.
std::optional<int> read_offset(std::string_view text) {
  bool east = take(text, " ");  // What a plus becomes in a URL.
  const bool is_from_utc = take_any(text, "Zz") || take(text, "UTC") || take(text, "GMT");
  if (is_from_utc && text.empty()) return 0;
  // In POSIX's `EST+05` the sign is the other way round, so after a name only a full offset is taken.
  if (!is_from_utc && take_zone_name(text) && text.size() < sizeof "+0200" - 1) return std::nullopt;
  if (const size_t space = text.rfind(' '); space != 0 && space != std::string_view::npos) {
    if (std::string_view name = text.substr(space + 1); take_zone_name(name) && name.empty())
      text = text.substr(0, space);
  }
  const bool west = take(text, "-");
  east = !west && (take_any(text, "+ ") || east);
  int hours = 0;
  int minutes = 0;
  int seconds = 0;
  if ((!east && !west) || !take_digits(text, is_from_utc ? 1 : 2, 2, hours)) return std::nullopt;
  if ((take(text, ":") || !text.empty()) && !take_digits(text, 2, 2, minutes)) return std::nullopt;
  if (take(text, ":") && !take_digits(text, 2, 2, seconds)) return std::nullopt;
  if (!text.empty() || hours > 23 || minutes > 59 || seconds > 59) return std::nullopt;
  return (west ? -1 : 1) * (hours * 3600 + minutes * 60 + seconds);
}

}  // namespace

TimeReading local_time(int64_t seconds, Duration nanoseconds, const cctz::time_zone& zone) {
  static const cctz::time_zone kUtc;
  const TimeReading as_utc = narrowed(Wide{seconds} * kSecond + nanoseconds);
  if (!as_utc.ok() || zone == kUtc) return as_utc;
  const auto local = zone.lookup(cctz::civil_second() + seconds);
  if (local.kind == cctz::time_zone::civil_lookup::SKIPPED) return TimeReading::failed(TimeProblem::Skipped);
  TimeReading reading = narrowed(Wide{local.pre.time_since_epoch().count()} * kSecond + nanoseconds);
  reading.repeat_seconds = static_cast<int32_t>((local.post - local.pre).count());
  return reading;
}

TimeReading read_clock(CivilDate date, std::string_view clock, const cctz::time_zone& zone) {
  const bool day_only = clock.empty();
  const auto time_of_day = day_only ? std::optional<Duration>(0) : take_time_of_day(clock);
  const auto offset = clock.empty() ? std::optional(0) : read_offset(clock);
  if (!time_of_day || !offset) return TimeReading::failed(TimeProblem::NotATime);
  const auto day = std::chrono::year(date.year) / date.month / date.day;
  if (!day.ok()) return TimeReading::failed(TimeProblem::NoSuchDate);
  const int64_t day_start = int64_t{std::chrono::sys_days(day).time_since_epoch().count()} * (kDay / kSecond);
  if (!clock.empty()) return narrowed(Wide{day_start - *offset} * kSecond + *time_of_day);
  const TimeReading reading = local_time(day_start + *time_of_day / kSecond, *time_of_day % kSecond, zone);
  if (!day_only || reading.problem != TimeProblem::Skipped) return reading;
  // A day whose midnight was skipped starts when the clocks jumped.
  return narrowed(Wide{cctz::convert(cctz::civil_second() + day_start, zone).time_since_epoch().count()} * kSecond);
}

TimeReading read_time(std::string_view text, const TimeContext& context) {
  std::string_view rest = text;
  CivilDate date;
  if (take_digits(rest, 4, 4, date.year)) {
    const bool dashed = take(rest, "-");
    if (dashed || (rest.size() > 5 && rest[4] == 'T')) {
      const bool dated = take_digits(rest, 1, 2, date.month) && take(rest, "-") == dashed &&
                         take_digits(rest, 1, 2, date.day) && (rest.empty() || take_any(rest, "Tt "));
      return dated ? read_clock(date, rest, context.zone) : TimeReading::failed(TimeProblem::NotATime);
    }
  }
  const TimeReading number = read_number(text, context.precision);
  return number.problem == TimeProblem::NotATime ? read_relative(text, context.now) : number;
}

std::string describe(TimeProblem problem, std::string_view text) {
  const std::string quoted = in_quotes(text);
  switch (problem) {
    case TimeProblem::TooSmall:
      return fmt::format("time {} is too small to tell its unit; add precision=s (or ms, us, ns)", quoted);
    case TimeProblem::OutOfRange:
      return fmt::format("time {} is outside the years 1678 to 2261; check it, and precision", quoted);
    case TimeProblem::NoSuchDate:
      return fmt::format("time {} is on a day that the calendar does not have", quoted);
    case TimeProblem::Skipped:
      return fmt::format("time {} does not exist in that zone, whose clocks skipped it; check tz", quoted);
    default:
      return fmt::format("{} is not a time; write it like 2021-07-15T21:05:58Z, 1626383158 or now-1h", quoted);
  }
}

Time parse_time(std::string_view text, const TimeContext& context) {
  if (text == "0") return 0;
  const TimeReading reading = read_time(text, context);
  if (!reading.ok()) throw Error(Fault::Invalid, describe(reading.problem, text));
  return reading.time;
}

Duration parse_duration(std::string_view text) { return parse_duration_in(kUnits, "d or w", text); }

Duration parse_retention(std::string_view text) {
  std::vector<Unit> units{{"y", 366 * kDay}, {"mo", 31 * kDay}};
  units.insert(units.end(), kUnits.begin(), kUnits.end());
  return parse_duration_in(units, "d, w, mo or y", text);
}

std::string format_time(Time time) {
  const cctz::time_point<std::chrono::nanoseconds> point{std::chrono::nanoseconds(time)};
  return cctz::format("%Y-%m-%dT%H:%M:%E*SZ", point, cctz::utc_time_zone());
}

std::string format_duration(Duration duration) {
  if (duration == 0) return "0s";
  Unit largest = kUnits.back();
  for (const Unit& unit : kUnits) {
    if (unit.size > largest.size && unit.size <= kDay && duration % unit.size == 0) largest = unit;
  }
  return fmt::format("{}{}", duration / largest.size, largest.name);
}

std::optional<Duration> parse_precision(std::string_view text) {
  if (text == "auto" || text.empty()) return std::nullopt;
  if (text == "ns" || text == "n" || text == "nanosecond") return 1;
  if (text == "us" || text == "u" || text == "µ" || text == "µs" || text == "microsecond") return kMicrosecond;
  if (text == "ms" || text == "millisecond") return kMillisecond;
  if (text == "s" || text == "second") return kSecond;
  if (text == "m") return kMinute;
  if (text == "h") return kHour;
  fail(Fault::Invalid, "{} is not a unit for precision or epoch; use s, ms, us or ns", in_quotes(text));
}

cctz::time_zone parse_zone(std::string_view name) {
  if (name == "UTC") return {};
  std::string spelled(name);
  std::ranges::replace(spelled, ' ', '+');
  const auto plain = [](char byte) {
    return std::isalnum(static_cast<unsigned char>(byte)) != 0 || byte == '/' || byte == '_' || byte == '-' ||
           byte == '+';
  };
  // cctz remembers for ever each name that it is asked for, so it is only asked for those of files that exist.
  std::error_code ignored;
  cctz::time_zone zone;
  if (name.empty() || std::isupper(static_cast<unsigned char>(name[0])) == 0 || !std::ranges::all_of(spelled, plain) ||
      name.find("//") != std::string_view::npos ||
      !std::filesystem::is_regular_file("/usr/share/zoneinfo/" + spelled, ignored) ||
      !cctz::load_time_zone(spelled, &zone)) {
    fail(Fault::Invalid, "tz {} is not a known time zone; use an IANA name such as Europe/Paris", in_quotes(name));
  }
  return zone;
}

}  // namespace weft
