#include "ingest/text/time_format.hpp"

#include <algorithm>

#include "ingest/text/text.hpp"
#include "store/model/error.hpp"

namespace weft {
namespace {

/// Calls `visit` with each code's letter, and with each other byte and false.
void each_code(std::string_view format, auto visit) {
  for (size_t at = 0; at < format.size(); ++at) {
    const bool is_code = format[at] == '%' && at + 1 < format.size();
    if (is_code) ++at;
    if (is_code && (format[at] == '-' || format[at] == ':') && at + 1 < format.size()) ++at;
    visit(format[at], is_code);
  }
}

size_t count_codes(std::string_view format, std::string_view letters) {
  size_t count = 0;
  each_code(format, [&](char letter, bool is_code) { count += is_code ? std::ranges::count(letters, letter) : 0; });
  return count;
}

bool has_code(std::string_view format, std::string_view letters) { return count_codes(format, letters) > 0; }

/// What precedes a code's letter in cctz's spelling. Its plain %Y would take every digit of 20240601.
std::string_view lead_of(char letter) {
  if (letter == 'Y') return "%E4";
  if (letter == 'f') return "%E*";
  return letter == 'z' ? "%E" : "%";
}

}  // namespace

void TimeFormat::check(std::string_view format) {
  each_code(format, [&](char letter, bool is_code) {
    if (is_code && std::string_view("YymbBhdeFDHIMSfpTRrzsaAnt%").find(letter) == std::string_view::npos) {
      fail(Fault::Invalid,
           "time_format {} has a code that is not supported; use %Y %y %m %b %d %H %I %p %M %S %f %z %s",
           Quoted{format});
    }
  });
  if (!has_code(format, "YyFDs") || !has_code(format, "mbBhFDs") || !has_code(format, "deFDs")) {
    fail(Fault::Invalid, "time_format {} must give the year, the month and the day, as in %d/%m/%Y %H:%M",
         Quoted{format});
  }
  using Part = std::pair<std::string_view, std::string_view>;
  for (const auto& [part, letters] : {Part{"year", "YyFDs"}, Part{"month", "mbBhFDs"}, Part{"day", "deFDs"},
                                      Part{"hour", "HITRrs"}, Part{"minute", "MTRrs"}, Part{"second", "STrs"},
                                      Part{"fraction", "f"}, Part{"half of the day", "pr"}, Part{"offset", "z"}}) {
    if (count_codes(format, letters) < 2) continue;
    fail(Fault::Invalid,
         "time_format {} gives the {} twice; give each part once, with %m for months and %M for minutes",
         Quoted{format}, part);
  }
  if (has_code(format, "I") != has_code(format, "p")) {
    fail(Fault::Invalid, "time_format {} would mistake the hour; use %I with %p for AM and PM, or else %H alone",
         Quoted{format});
  }
  if (has_code(format, "s") && has_code(format, "f")) {
    fail(Fault::Invalid, "time_format {} would lose the fraction; for a count of seconds, give precision=s instead",
         Quoted{format});
  }
}

TimeFormat::TimeFormat(std::string_view format, cctz::time_zone zone)
    : zone_(has_code(format, "zs") ? cctz::time_zone() : zone) {
  each_code(format, [&](char letter, bool is_code) {
    if (is_code) format_ += lead_of(letter);
    format_ += letter;
  });
}

TimeReading TimeFormat::read(std::string_view text) const {
  // Read as UTC, and only then put in the zone, which may have skipped or repeated the time.
  cctz::time_point<cctz::seconds> seconds;
  cctz::detail::femtoseconds fraction;
  if (text.find('\0') != std::string_view::npos ||
      !cctz::detail::parse(format_, std::string(text), cctz::time_zone(), &seconds, &fraction)) {
    return TimeReading::failed(TimeProblem::NotATime);
  }
  return local_time(seconds.time_since_epoch().count(), fraction.count() / 1'000'000, zone_);
}

}  // namespace weft
