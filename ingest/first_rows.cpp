#include "ingest/first_rows.hpp"

#include <algorithm>

namespace weft {

FirstRows::FirstRows(const Batch& batch, size_t most_rows, size_t most_columns)
    : FirstRows(batch, batch.rows().first(std::min(most_rows, batch.rows().size())), most_columns) {}

FirstRows::FirstRows(const Batch& batch, std::span<const Batch::Row> shown, size_t most_columns) : rows(shown) {
  for (const Batch::Row& row : rows) {
    std::vector<Value>& values = cells.emplace_back();
    const auto fields = batch.fields(batch.layouts()[row.layout]);
    for (size_t cell = 0; cell < fields.size(); ++cell) {
      const std::string_view name = batch.name_text(batch.columns()[fields[cell].column()]);
      const size_t place = std::ranges::find(columns, name) - columns.begin();
      if (place == most_columns) continue;
      if (place == columns.size()) columns.push_back(name);
      values.resize(columns.size());
      values[place] = batch.value(row, cell);
    }
  }
  for (std::vector<Value>& values : cells) values.resize(columns.size());
}

}  // namespace weft
