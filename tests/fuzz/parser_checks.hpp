#pragma once

#include <cmath>
#include <cstdint>
#include <string>
#include <string_view>

#include "ingest/reader.hpp"
#include "ingest/text/text.hpp"
#include "store/model/error.hpp"

namespace weft {

/// Aborts unless `batch` is all that a store may assume.
inline void check_batch(const Batch& batch, const Limits& limits) {
  for (const Batch::Row& row : batch.rows()) {
    const Batch::Name& sensor = batch.sensors()[row.sensor];
    const TableName& table = batch.tables()[sensor.table];
    require(!table.table.empty() && !name_problem(table.table, limits.name_bytes), "a table's name is valid");
    require(!name_problem(batch.name_text(sensor), limits.id_bytes), "an id is valid");
    for (size_t cell = 0; const Field field : batch.fields(batch.layouts()[row.layout])) {
      const Batch::Name& column = batch.columns()[field.column()];
      const std::string_view name = batch.name_text(column);
      require(batch.tables()[column.table] == table, "a row is of one table");
      require(!name.empty() && !name_problem(name, limits.name_bytes) && canonical_column(name) == name,
              "a column's name is valid");
      const Value value = batch.value(row, cell++);
      require(!value.is_null() && (value.type != ValueType::Float || std::isfinite(value.as_float())),
              "a cell is a reading");
      require(is_utf8(value.text) && value.text.size() <= limits.string_bytes, "a string is valid");
    }
  }
}

/// Parses an input whose first line is a write's parameters, beside `format`: once whole, and once in two pieces.
inline void check_parser(InputFormat format, const uint8_t* data, size_t size) {
  const std::string_view input(reinterpret_cast<const char*>(data), size);
  const std::string_view form = input.substr(0, input.find('\n'));
  const std::string_view body = input.substr(std::min(size, form.size() + 1));
  const Limits limits{
      .record_bytes = 400, .string_bytes = 100, .id_bytes = 80, .name_bytes = 60, .json_depth = 6, .table_columns = 20};
  for (const size_t first_bytes : {body.size(), body.size() * 3 / 4}) {
    try {
      WriteOptions options = WriteOptions::from(Parameters::from_form(form), limits);
      options.format = format;
      std::string piece(body.substr(0, first_bytes));
      Report report;
      Reader reader(options, PaddedText(piece), report, first_bytes == body.size());
      Batch batch;
      const auto drain = [&] {
        for (bool more = true; more; batch.clear()) {
          more = reader.read(batch, 1);
          check_batch(batch, limits);
        }
      };
      drain();
      if (first_bytes < body.size()) {
        piece = std::string(reader.unread()).append(body.substr(first_bytes));
        reader.resume(PaddedText(piece), true);
        drain();
      }
      while (reader.wants_start()) {
        piece = body;
        reader.resume(PaddedText(piece), true);
        drain();
      }
      for (const Refusal& refusal : report.refusals) {
        require(refusal.line > 0 && !refusal.reason.empty() && is_utf8(refusal.reason), "a refusal can be shown");
      }
    } catch (const Error& error) {
      require(error.fault() == Fault::Invalid && is_utf8(error.what()), "an error can be shown");
    }
  }
}

}  // namespace weft
