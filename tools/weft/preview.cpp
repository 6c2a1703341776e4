#include "tools/weft/preview.hpp"

#include <algorithm>
#include <array>

#include <fmt/core.h>

#include "query/output/number_text.hpp"
#include "query/output/time_text.hpp"
#include "tools/weft/terminal.hpp"

namespace weft {
namespace {

constexpr size_t kRows = 10;

std::string text_of(const Value& value) {
  if (value.type == ValueType::String) return in_quotes(value.text);
  std::array<char, kNumberBytes> text{};
  return {text.data(), write_number(text.data(), value.type, value.bits)};
}

}  // namespace

std::string preview_of(const Batch& batch) {
  TextTable table{{"line", "table", "sensor", "time"}};
  const auto key_columns = std::ssize(table[0]);
  TimeWriter times({}, false);
  for (const Batch::Row& row : batch.rows().first(std::min(kRows, batch.rows().size()))) {
    const Batch::Name& sensor = batch.sensors()[row.sensor];
    std::array<char, TimeWriter::kBytes> time{};
    std::vector<std::string> cells{std::to_string(row.line), batch.tables()[sensor.table].table,
                                   std::string(batch.name_text(sensor)),
                                   std::string(time.data(), times.write(time.data(), row.time))};
    std::vector<std::string>& heading = table[0];
    for (size_t cell = 0; const Field field : batch.fields(batch.layouts()[row.layout])) {
      const std::string_view name = batch.name_text(batch.columns()[field.column()]);
      const size_t place = std::find(heading.begin() + key_columns, heading.end(), name) - heading.begin();
      if (place == heading.size()) heading.emplace_back(name);
      cells.resize(heading.size());
      cells[place] = text_of(batch.value(row, cell++));
    }
    table.push_back(std::move(cells));
  }
  return aligned(table);
}

std::optional<Refusal> text_among_numbers(const Batch& batch) {
  std::vector<bool> has_numbers(batch.columns().size());
  for (const Batch::Layout& layout : batch.layouts()) {
    for (const Field field : batch.fields(layout)) {
      if (field.type() == ValueType::Float) has_numbers[field.column()] = true;
    }
  }
  for (const Batch::Row& row : batch.strings().empty() ? std::span<const Batch::Row>() : batch.rows()) {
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
