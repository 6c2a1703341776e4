#include "ingest/csv/columns.hpp"

#include <algorithm>

#include <boost/unordered/unordered_flat_map.hpp>

#include "ingest/csv/cells.hpp"
#include "ingest/key_rules.hpp"
#include "ingest/text/text.hpp"
#include "store/model/error.hpp"

namespace weft {
namespace {

/// A header cell on one line, as spreadsheets let people wrap them.
std::string unwrapped(std::string_view name) {
  std::string line;
  for (const char byte : name) {
    if (byte == ' ' || !is_blank(byte)) {
      line += byte;
    } else if (!line.ends_with(' ')) {
      line += ' ';
    }
  }
  return line;
}

void check_name(std::string_view name, const Limits& limits) {
  if (!is_utf8(name)) fail(Fault::Invalid, "the header's {} is not UTF-8; {}", Quoted{name}, kCharsetAdvice);
  if (const auto problem = name_problem(name, limits.name_bytes)) {
    fail(Fault::Invalid, "the header's {} {}", Quoted{name}, *problem);
  }
}

bool could_be_id(std::string_view cell) {
  return !cell.empty() && !csv_number(cell, '.') && !csv_number(cell, ',') && !looks_like_time(cell) &&
         !is_clock(cell, false);
}

std::vector<size_t> sensor_places_in(const CsvHeader& header, const KeyOptions& keys) {
  std::vector<size_t> places;
  for (size_t part = 0; part < std::max<size_t>(1, keys.sensor.size()); ++part) {
    const auto place = header.place_of(KeyRole::Sensor, part);
    if (!place && !keys.sensor.empty()) header.fail_for_lack_of("sensor_key", keys.sensor[part]);
    if (place) places.push_back(*place);
  }
  return places;
}

}  // namespace

CsvColumns CsvColumns::of(const CsvHeader& header, const WriteOptions& options, bool has_default_sensor) {
  const KeyOptions& keys = options.keys;
  if (header.names.size() > options.limits.table_columns + kMaxKeyParts) {
    fail(Fault::Invalid,
         "the header has more than the limit of {} columns; if curl's -d dropped the line ends, use --data-binary",
         options.limits.table_columns);
  }
  CsvColumns columns;
  columns.values.reserve(header.names.size());
  std::optional<size_t> value_place;
  if (!options.csv.wide) {
    columns.sensor_places = sensor_places_in(header, keys);
    if (columns.sensor_places.empty() && !has_default_sensor) {
      fail(Fault::Invalid, "the file has no sensor{}; {}, or if each column is a sensor add shape=wide",
           header.likely_columns(could_be_id), kNoSensorAdvice);
    }
    columns.column_place = header.place_of(KeyRole::Column);
    value_place = header.place_of(KeyRole::Value);
    if (!columns.column_place && !keys.column.empty()) header.fail_for_lack_of("column_key", keys.column);
    if (!value_place && (!keys.value.empty() || !keys.column.empty())) {
      header.fail_for_lack_of("value_key", keys.value.empty() ? "value" : keys.value);
    }
    if (!columns.column_place || !value_place) columns.column_place = value_place = std::nullopt;
  }

  if (value_place) columns.values.push_back({*value_place, header.names[*value_place]});
  boost::unordered_flat_map<std::string, size_t> uses(header.names.size());
  for (size_t place = header.has_row_numbers ? 1 : 0; place < header.names.size(); ++place) {
    if (std::ranges::count(header.time_places, place) + std::ranges::count(columns.sensor_places, place) > 0) continue;
    if (place == columns.column_place || place == value_place) continue;
    const std::string given =
        header.names[place].empty() ? fmt::format("column_{}", place + 1) : unwrapped(header.names[place]);
    const auto kept = column_of(given, keys);
    if (!kept) continue;
    std::string name(*kept);
    for (size_t twins = 0; (twins = uses[name]++) > 0;) name += fmt::format(".{}", twins);
    check_name(name, options.limits);
    columns.values.push_back({place, std::move(name)});
  }
  if (columns.values.empty()) fail(Fault::Invalid, "the file has no column of values; check separator, keep and drop");
  return columns;
}

}  // namespace weft
