#include "tools/weft/influx/points.hpp"

#include <vector>

#include "ingest/line/tag_set.hpp"
#include "ingest/text/text.hpp"
#include "store/model/error.hpp"
#include "store/model/limits.hpp"

namespace weft {
namespace {

constexpr size_t kBatchBytes = 512 * kKiB;

class PointReader {
 public:
  PointReader(const InfluxPolicy& policy, const std::string& measurement, uint32_t line, const PointSink& sink)
      : table_{policy.space, measurement}, fields_(policy.measurements.at(measurement)), line_(line), sink_(sink) {}

  void add(InfluxRows& rows) {
    if (columns_.empty()) find_columns(rows);
    if (batch_.tables().empty()) start_batch();
    tags_.clear();
    for (const auto& [key, value] : rows.tags) tags_.add(key, value);
    const std::string_view id = tags_.sensor();
    if (!is_allowed("the series", id)) return;
    const uint32_t sensor = batch_.add_sensor(0, id);
    for (uint32_t row = 0; row < rows.size; ++row) {
      if (rows.values->array() != columns_.size() + 1) fail(Fault::Invalid, "InfluxDB's rows do not fit its columns");
      const Time time = rows.values->integer();
      for (Column& column : columns_) add_cell(column, rows.values->value(), time);
      batch_.end_row(sensor, time, line_);
    }
    if (batch_.size_bytes() >= kBatchBytes) flush();
  }

  ColumnCounts finish() {
    flush();
    ColumnCounts counts;
    for (const Column& column : columns_) {
      if (column.count > 0) counts[column.name] += column.count;
    }
    return counts;
  }

  /// A name with a line feed could not even be sent. The limits of length are the daemon's.
  [[nodiscard]] bool is_allowed(std::string_view kind, std::string_view name) const {
    const auto problem = name_problem(name, SIZE_MAX);
    if (problem) sink_.refuse(fmt::format("{} {} {}", kind, Quoted{name}, *problem));
    return !problem;
  }

 private:
  struct Column {
    std::string name;
    bool is_unsigned;
    bool is_allowed;
    uint32_t slot = 0;
    uint64_t count = 0;
  };

  void find_columns(const InfluxRows& rows) {
    for (size_t place = 1; place < rows.columns.size(); ++place) {
      // MessagePack does not tell a small unsigned number from a signed one.
      const auto field = fields_.find(rows.columns[place]);
      const bool is_unsigned =
          field != fields_.end() && field->second.contains("unsigned") && !field->second.contains("integer");
      columns_.push_back(
          {canonical_column(rows.columns[place]), is_unsigned, is_allowed("the field", rows.columns[place])});
    }
  }

  void start_batch() {
    batch_.add_table(table_);
    for (Column& column : columns_) column.slot = batch_.add_column(0, column.name);
  }

  void add_cell(Column& column, Value value, Time time) {
    if (value.is_null()) return;
    ++column.count;
    if (column.is_unsigned && value.type == ValueType::Int) value.type = ValueType::Uint;
    if (value.type == ValueType::String && !is_utf8(value.text)) {
      sink_.refuse(fmt::format("the string of field {} at {} is not UTF-8", Quoted{column.name}, time));
    } else if (column.is_allowed) {
      batch_.add_cell(column.slot, value);
    }
  }

  void flush() {
    sink_.take(batch_);
    batch_.clear();
  }

  TableName table_;
  const InfluxFields& fields_;
  uint32_t line_;
  const PointSink& sink_;
  std::vector<Column> columns_;
  TagSet tags_;
  Batch batch_;
};

}  // namespace

ColumnCounts read_points(InfluxClient& influx, const InfluxPolicy& policy, const std::string& measurement,
                         TimeRange window, uint32_t line, const PointSink& sink) {
  PointReader reader(policy, measurement, line, sink);
  if (!reader.is_allowed("the measurement", measurement)) return {};
  influx.query(policy.database,
               fmt::format("SELECT *::field {} GROUP BY *", influx_source(policy, measurement, window)),
               [&](InfluxRows& rows) { reader.add(rows); });
  return reader.finish();
}

}  // namespace weft
