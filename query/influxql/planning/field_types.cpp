#include "query/influxql/planning/field_types.hpp"

#include <algorithm>

namespace weft::influxql {
namespace {

constexpr size_t kSampleRows = 100'000;
constexpr size_t kSampleCells = 1'000'000;

}  // namespace

FieldTypes::FieldTypes(std::shared_ptr<const TableView> view, std::stop_token stop)
    : view_(std::move(view)), stop_(std::move(stop)) {}

void FieldTypes::learn(const Chunk& chunk, const Selection& selection) {
  note(chunk, selection.columns);
  std::vector<ColumnId> doubtful;
  for (const Column& column : chunk.columns) {
    if (!holds_numbers(selection.columns[column.position])) doubtful.push_back(selection.columns[column.position]);
  }
  settle(doubtful, selection);
}

void FieldTypes::note(const Chunk& chunk, std::span<const ColumnId> columns) {
  for (const Column& column : chunk.columns) {
    if (holds_numbers(columns[column.position])) continue;
    const ValueType uniform = column.uniform_type();
    const ValueType seen = uniform != ValueType::Null ? uniform : std::ranges::min(column.types);
    ValueType& type = columns_[columns[column.position]].type;
    if (kind_of(seen) < kind_of(type)) type = seen;
  }
}

void FieldTypes::settle(std::span<const ColumnId> columns, const Selection& asked) {
  std::vector<ColumnId> unsampled;
  for (const ColumnId column : columns) {
    if (!std::exchange(columns_[column].is_sampled, true) && !holds_numbers(column)) unsampled.push_back(column);
  }
  if (unsampled.empty()) return;
  sample({asked.sensors, unsampled, asked.times});
  std::erase_if(unsampled, [&](ColumnId column) { return holds_numbers(column); });
  if (unsampled.empty()) return;
  const Selection table{view_->sensors({}), std::move(unsampled), {}};
  if (table.sensors.size() > asked.sensors.size() || table.times != asked.times) sample(table);
}

void FieldTypes::sample(const Selection& selection) {
  const auto scan = view_->scan({.selection = selection, .order = KeyOrder::ByTime, .descending = true, .stop = stop_});
  const auto is_settled = [&](ColumnId column) { return holds_numbers(column); };
  size_t rows = 0;
  size_t cells = 0;
  while (rows < kSampleRows && cells < kSampleCells && !std::ranges::all_of(selection.columns, is_settled)) {
    const std::optional<ScanStep> step = scan->next();
    if (!step) break;
    note(step->chunk, selection.columns);
    rows += step->chunk.size();
    for (const Column& column : step->chunk.columns) cells += column.size();
  }
  if (!view_->settings().summary) return;
  Selection few = selection;  // A scan does not read summaries.
  few.sensors.resize(std::min(few.sensors.size(), 1 + kSampleRows / few.columns.size()));
  for (const auto end : {EdgeRequest::End::Newest, EdgeRequest::End::Oldest})
    note(view_->edge({.selection = few, .end = end, .stop = stop_, .needs_text = false}), selection.columns);
}

}  // namespace weft::influxql
