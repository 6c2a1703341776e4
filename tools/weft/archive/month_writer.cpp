#include "tools/weft/archive/month_writer.hpp"

#include <set>

#include "columnar/annotations.hpp"
#include "columnar/table_writer.hpp"
#include "store/model/batch.hpp"
#include "store/model/limits.hpp"
#include "tools/weft/archive/partitions.hpp"

namespace weft::archive {
namespace {

using columnar::Array;
using columnar::Type;

constexpr size_t kBatchBytes = 256 * kKiB;
constexpr size_t kRowGroupBytes = 16 * kMiB;

/// Where one column's cells go.
struct Target {
  size_t column;
  size_t field;  ///< Any that it cannot hold go in the next.
  ValueType type;
  bool has_overflow;
  bool has_literals;
};

/// Adds the fields for the columns.
std::vector<Target> lay_out(const std::vector<std::string>& columns, const Survey& survey, const Units& units,
                            columnar::Schema& schema) {
  std::set<std::string> taken(columns.begin(), columns.end());
  columnar::Annotations notes{"rows"};
  std::vector<Target> targets;
  for (size_t column = 0; column < columns.size(); ++column) {
    if (survey.cells[column] == 0) continue;
    const columnar::TypesSeen& seen = survey.types[column];
    const std::string name = field_name_of(columns[column]);
    targets.push_back({column, schema.fields.size(), seen.value_type(), seen.has_overflow(), seen.has_literals()});
    schema.fields.push_back({name, seen.type()});
    if (const auto unit = units.find(columns[column]); unit != units.end()) notes.units[name] = unit->second;
    if (!seen.has_overflow()) continue;
    std::string overflow = name + ".text";
    while (!taken.insert(overflow).second) overflow += ".text";
    schema.fields.push_back({overflow, Type::Text});
    notes.overflows[overflow] = {name, seen.has_literals()};
  }
  schema.metadata = notes.to_metadata();
  return targets;
}

void append(Array& array, const Value& value) {
  array.present.push_back(value.is_null() ? 0 : 1);
  array.values.push_back(value.is_null()                   ? 0
                         : value.type == ValueType::String ? store_text(array.strings, value.text)
                                                           : value.bits);
}

void append_cell(const Target& target, Value value, std::vector<Array>& arrays) {
  if (value.type != target.type && target.type == ValueType::Float) {
    if (const auto bits = columnar::as_exact_float(value)) value = {ValueType::Float, *bits};
  }
  const bool fits = value.is_null() || value.type == target.type;
  append(arrays[target.field], fits ? value : Value{});
  if (!target.has_overflow) return;
  Array& overflow = arrays[target.field + 1];
  if (fits) return append(overflow, {});
  target.has_literals ? append(overflow, Value::of_string(columnar::as_literal(value))) : append(overflow, value);
}

}  // namespace

Survey Survey::of(Rows& rows) {
  const size_t columns = rows.columns().size();
  Survey survey{.types = std::vector<columnar::TypesSeen>(columns), .cells = std::vector<uint64_t>(columns)};
  while (rows.next()) {
    const auto& [sensor, time] = rows.key();
    if (survey.sensors.empty() || survey.sensors.back() != sensor) survey.sensors.emplace_back(sensor);
    survey.has_nanoseconds = survey.has_nanoseconds || time % kMicrosecond != 0;
    for (size_t column = 0; column < columns; ++column) {
      const Value& value = rows.values()[column];
      if (value.is_null()) continue;
      survey.types[column].note(value.type, value.bits);
      ++survey.cells[column];
    }
  }
  return survey;
}

void write_month(Rows& rows, const Survey& survey, const Units& units, ScratchFile& file) {
  const Duration unit = survey.has_nanoseconds ? 1 : kMicrosecond;
  columnar::Schema schema{{{"time", Type::Timestamp, false, "UTC", unit}, {"sensor", Type::Label, false}}};
  schema.fields.back().labels.assign(survey.sensors.begin(), survey.sensors.end());
  const std::vector<Target> targets = lay_out(rows.columns(), survey, units, schema);
  std::vector<Array> arrays(schema.fields.size());
  const auto writer = columnar::parquet_writer(std::move(schema), kRowGroupBytes);

  std::string bytes;
  writer->begin(bytes);
  size_t batch_bytes = 0;
  const auto write_batch = [&] {
    if (std::exchange(batch_bytes, 0) > 0) writer->write(arrays, bytes);
    file.append(bytes);
    bytes.clear();
    for (Array& array : arrays) {
      array.values.clear();
      array.present.clear();
      array.strings.clear();
    }
  };
  for (size_t label = 0; rows.next();) {
    if (rows.key().first != survey.sensors[label]) ++label;
    arrays[0].values.push_back(rows.key().second / unit);
    arrays[1].values.push_back(label);
    batch_bytes += arrays.size() * sizeof(uint64_t);
    for (const Target& target : targets) {
      append_cell(target, rows.values()[target.column], arrays);
      batch_bytes += rows.values()[target.column].text.size();
    }
    if (batch_bytes >= kBatchBytes) write_batch();
  }
  write_batch();
  writer->end(bytes);
  file.append(bytes);
}

bool holds_same(Rows& written, Rows& rows, const Survey& survey) {
  std::vector<size_t> places;
  std::vector<std::string> names;
  for (size_t column = 0; column < rows.columns().size(); ++column) {
    if (survey.cells[column] == 0) continue;
    places.push_back(column);
    names.push_back(rows.columns()[column]);
  }
  if (written.columns() != names) return false;
  while (rows.next()) {
    if (!written.next() || written.key() != rows.key()) return false;
    for (size_t column = 0; column < places.size(); ++column) {
      if (!is_same(written.values()[column], rows.values()[places[column]])) return false;
    }
  }
  return !written.next();
}

}  // namespace weft::archive
