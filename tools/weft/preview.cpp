#include "tools/weft/preview.hpp"

#include <algorithm>
#include <array>

#include <fmt/core.h>

#include "ingest/first_rows.hpp"
#include "query/output/number_text.hpp"
#include "query/output/time_text.hpp"
#include "store/model/limits.hpp"
#include "tools/weft/terminal.hpp"

namespace weft {
namespace {

constexpr size_t kRows = 10;

std::string text_of(const Value& value) {
  if (value.is_null()) return {};
  if (value.type == ValueType::String) return in_quotes(value.text);
  std::array<char, kNumberBytes> text{};
  return {text.data(), write_number(text.data(), value.type, value.bits)};
}

}  // namespace

std::string preview_of(const Batch& batch) {
  const FirstRows first(batch, kRows, Limits{}.table_columns);
  TextTable table{{"line", "table", "sensor", "time"}};
  table[0].insert(table[0].end(), first.columns.begin(), first.columns.end());
  TimeWriter times({}, false);
  for (size_t place = 0; const Batch::Row& row : first.rows) {
    const Batch::Name& sensor = batch.sensors()[row.sensor];
    std::array<char, TimeWriter::kBytes> time{};
    table.push_back({std::to_string(row.line), batch.tables()[sensor.table].table, std::string(batch.name_text(sensor)),
                     std::string(time.data(), times.write(time.data(), row.time))});
    std::ranges::transform(first.cells[place++], std::back_inserter(table.back()), text_of);
  }
  return aligned(table);
}

std::optional<Refusal> text_among_numbers(const Batch& batch) {
  if (batch.strings().empty()) return std::nullopt;
  std::vector<bool> has_numbers(batch.columns().size());
  for (const Batch::Layout& layout : batch.layouts()) {
    for (const Field field : batch.fields(layout)) {
      if (field.type() == ValueType::Float) has_numbers[field.column()] = true;
    }
  }
  for (const Batch::Row& row : batch.rows()) {
    const auto fields = batch.fields(batch.layouts()[row.layout]);
    for (size_t cell = 0; cell < fields.size(); ++cell) {
      if (fields[cell].type() != ValueType::String || !has_numbers[fields[cell].column()]) continue;
      return Refusal{row.line, fmt::format("{} is kept as text among the numbers of {}; --missing would leave it out",
                                           in_quotes(batch.value(row, cell).text),
                                           in_quotes(batch.name_text(batch.columns()[fields[cell].column()])))};
    }
  }
  return std::nullopt;
}

}  // namespace weft
