#include "ingest/csv/header_zone.hpp"

#include <algorithm>

#include <re2/re2.h>

#include "ingest/text/text.hpp"
#include "store/model/error.hpp"

namespace weft {
namespace {

/// Nothing for an abbreviation, or for an offset that cannot be read.
std::optional<cctz::time_zone> zone_named(std::string name) {
  if (name.find('/') != std::string::npos) return parse_zone(name);
  std::erase(name, ' ');
  const TimeReading midnight = read_clock({1970, 1, 1}, "00:00" + name, {});
  if (!midnight.ok()) return std::nullopt;
  return cctz::fixed_time_zone(std::chrono::seconds(-midnight.time / kSecond));
}

}  // namespace

std::optional<cctz::time_zone> zone_in_header(const CsvHeader& header, Sample top) {
  static const RE2 kZone(R"((?:\b|_)((?:UTC|GMT)(?: ?[-+] ?\d[\d:.]*)?|[A-Z]{1,2}[SD]T|[CEW]ET|MES?Z|)"
                         R"((?:Africa|America|Asia|Atlantic|Australia|Europe|Indian|Pacific)/[\w/-]+)(?:[^\w]|_|$))",
                         RE2::Latin1);
  std::optional<cctz::time_zone> zone;
  std::pair<uint64_t, std::string> doubt;
  for (const SampleRow& row : top) {
    for (size_t place = 0; place < row.cells.size(); ++place) {
      std::string name;
      if (row.cells[place].size() < 3 || !RE2::PartialMatch(row.cells[place], kZone, &name)) continue;
      const bool heads_time = row.line >= header.line && std::ranges::count(header.time_places, place) > 0;
      const bool is_abbreviation = name.size() <= 4;  // Elsewhere it may be any word.
      if (!heads_time && (row.line >= header.line || is_abbreviation)) continue;
      const auto named = heads_time || name.find('/') == std::string::npos ? zone_named(name) : std::nullopt;
      if (heads_time && named && (!zone || *zone == cctz::time_zone())) zone = named;
      if (!named || (!heads_time && *named != cctz::time_zone())) doubt = {row.line, name};
    }
  }
  if (zone || doubt.first == 0) return zone;
  fail(Fault::Invalid,
       "line {} speaks of the zone {}; say which zone the times are in with tz=ZONE, such as "
       "Europe/Paris, or Etc/GMT-1 for an hour ahead of UTC all year",
       doubt.first, Quoted{doubt.second});
}

}  // namespace weft
