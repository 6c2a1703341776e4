#include "ingest/columnar/table_layout.hpp"

#include <algorithm>
#include <map>

#include "columnar/annotations.hpp"
#include "ingest/columnar/cell_text.hpp"
#include "ingest/csv/columns.hpp"
#include "ingest/csv/time_columns.hpp"
#include "ingest/text/text.hpp"
#include "store/model/error.hpp"

namespace weft {
namespace {

using columnar::Annotations;
using columnar::Type;

constexpr size_t kSampleRows = 100;
constexpr size_t kSampleCells = 10'000;
/// Longer than any time.
constexpr size_t kSampleTextBytes = 100;

std::vector<SampleRow> sample_of(columnar::TableReader& file) {
  const std::vector<columnar::Field>& fields = file.schema().fields;
  const size_t wanted = std::clamp<size_t>(kSampleCells / fields.size(), 1, kSampleRows);
  std::vector<SampleRow> rows;
  std::string room;
  for (size_t row = 0, count = 0; rows.size() < wanted; ++row) {
    if (row == count) std::tie(row, count) = std::pair(0, file.next());
    if (count == 0) break;
    SampleRow& sample = rows.emplace_back();
    for (size_t place = 0; place < fields.size(); ++place) {
      sample.cells.emplace_back(
          trimmed(cell_text(fields[place], file.cell(row, place), room)).substr(0, kSampleTextBytes));
    }
  }
  return rows;
}

/// What is left of pandas' numbering of rows, once some are dropped or moved.
bool is_row_number(const columnar::Field& field) {
  return field.name.starts_with("__index_level_") && (field.type == Type::Int || field.type == Type::Uint);
}

/// Weft gives its keys these names and no others, so a column such as `Value` or `device` is a plain one.
KeyClaim own_claim(std::string_view name, const Annotations& own) {
  if (name == "time") return {KeyRole::Timestamp};
  if (name == "sensor") return {KeyRole::Sensor};
  if (own.shape != "narrow") return {};
  return {name == "column" ? KeyRole::Column : name == "value" ? KeyRole::Value : KeyRole::Plain};
}

CsvHeader header_of(const std::vector<columnar::Field>& fields, const std::optional<Annotations>& own,
                    const KeyOptions& keys) {
  const bool names_keys = !keys.time.empty() || !keys.sensor.empty() || !keys.column.empty() || !keys.value.empty();
  CsvHeader header;
  for (const columnar::Field& field : fields) {
    header.names.push_back(field.name);
    header.claims.push_back(own && !names_keys ? own_claim(field.name, *own) : claim_of(field.name, keys));
  }
  return header;
}

/// Gives each `NAME.text` to its field, and leaves it out of the header.
std::map<size_t, std::pair<size_t, bool>> find_overflows(const std::vector<columnar::Field>& fields,
                                                         const Annotations& own) {
  std::map<std::string_view, size_t> places;
  for (size_t place = 0; place < fields.size(); ++place) places.emplace(fields[place].name, place);
  std::map<size_t, std::pair<size_t, bool>> overflows;
  for (const auto& [name, overflow] : own.overflows) {
    if (!places.contains(name) || !places.contains(overflow.of) || fields[places[name]].type != Type::Text) continue;
    overflows[places[overflow.of]] = {places[name], overflow.has_literals};
  }
  return overflows;
}

void check_name_of(std::string_view kind, std::string_view name, size_t max_bytes) {
  if (const auto problem = name_problem(name, max_bytes))
    fail(Fault::Invalid, "the {} {} {}", kind, Quoted{name}, *problem);
}

}  // namespace

TableLayout TableLayout::of(columnar::TableReader& file, const WriteOptions& given, bool has_default_sensor) {
  const std::vector<columnar::Field>& fields = file.schema().fields;
  if (fields.empty()) fail(Fault::Invalid, "the file has no columns");
  const std::optional<Annotations> own = Annotations::in(file.schema().metadata);
  WriteOptions options = given;
  options.csv.wide = given.csv.wide || (own && own->shape == "wide");
  if (own) {  // Its names were within the limits, but are joined, or stand for sensors.
    options.limits.table_columns =
        std::max(options.limits.table_columns, options.csv.wide ? fields.size() : 2 * options.limits.table_columns);
    options.limits.name_bytes += options.limits.id_bytes + options.limits.name_bytes;
  }

  const std::vector<SampleRow> sample = sample_of(file);
  CsvHeader header = header_of(fields, own, options.keys);
  if (!sample.empty()) header.first_values = sample.front().cells;
  const CsvTimes times(options, options.zone, system_time());
  header.time_places = find_time_columns(header, sample, options.keys, times);
  const SampleRow names{header.names};
  settle_times(header, {&names, 1}, first_time_in(sample, header.time_places, times), options, times);
  const CsvColumns columns = CsvColumns::of(header, options, has_default_sensor);

  TableLayout layout{own.has_value(), options.csv.wide, header.time_places, columns.sensor_places,
                     columns.column_place};
  layout.zone = header.zone.value_or(options.zone);
  if (own && own->shape == "narrow") layout.units = own->units;
  const auto overflows = own ? find_overflows(fields, *own) : decltype(find_overflows(fields, *own))();
  std::vector<bool> is_overflow(fields.size());
  for (const auto& [place, overflow] : overflows) is_overflow[overflow.first] = true;
  for (const CsvColumns::Values& each : columns.values) {
    const columnar::Field& field = fields[each.place];
    if ((is_overflow[each.place] || is_row_number(field)) && (!layout.column_place || !layout.values.empty())) continue;
    Values& values =
        layout.values.emplace_back(Values{each.place, own && options.keys.strip.empty() ? field.name : each.name});
    if (layout.is_wide) values.sensor = std::exchange(values.column, options.column);
    if (layout.is_wide && own && own->series.contains(field.name)) {
      const Annotations::Series& series = own->series.at(field.name);
      values.sensor = series.sensor;
      values.column = series.column;
    }
    check_name_of("sensor", values.sensor, given.limits.id_bytes);
    check_name_of("column", values.column, given.limits.name_bytes);
    values.column = canonical_column(values.column);
    if (own && own->units.contains(field.name)) layout.units[values.column] = own->units.at(field.name);
    values.reads_numbers = is_listed(field.name, options.keys.numbers);
    if (const auto found = overflows.find(each.place); found != overflows.end()) {
      std::tie(values.overflow, values.has_literals) = found->second;
    }
  }
  if (layout.values.empty()) fail(Fault::Invalid, "the file has no column of values; check keep and drop");
  for (const size_t place : layout.places()) {
    if (fields[place].type != Type::Unsupported) continue;
    fail(Fault::Invalid, "column {} holds {}, which Weft does not store; convert it, or leave it out with drop=COLUMN",
         Quoted{fields[place].name}, fields[place].description);
  }
  return layout;
}

std::vector<size_t> TableLayout::places() const {
  std::vector<size_t> all = time_places;
  all.insert(all.end(), sensor_places.begin(), sensor_places.end());
  if (column_place) all.push_back(*column_place);
  for (const Values& each : values) {
    all.push_back(each.place);
    if (each.overflow) all.push_back(*each.overflow);
  }
  return all;
}

}  // namespace weft
