#include "query/output/columnar/survey.hpp"

namespace weft {

PageSurvey::PageSurvey(const Heading& heading)
    : heading_(heading),
      types_(heading.shape == Shape::Narrow ? 1 : heading.columns.size()),
      columns_(heading.shape == Shape::Narrow ? heading.columns.size() : 0) {}

void PageSurvey::see(Sheet& sheet) {
  if (is_whole_chunk(heading_, sheet)) return see(sheet.chunk());
  const bool is_narrow = heading_.shape == Shape::Narrow;
  for (const Sheet::Row& row : sheet.rows()) {
    if (heading_.shape != Shape::Wide) see_group(sheet.sensors()[row.sensor]);
    for (const Sheet::Cell& cell : sheet.cells(row)) {
      if (is_narrow) columns_[cell.column] = 1;
      types_[is_narrow ? 0 : cell.column].note(cell.type, cell.bits);
    }
  }
}

void PageSurvey::see(const Chunk& chunk) {
  for (size_t row = 0; row < chunk.size(); row = chunk.end_of_sensor(row)) see_group(chunk.sensors[row]);
  for (const Column& column : chunk.columns) {
    columnar::TypesSeen& types = types_[column.position];
    if (const ValueType type = column.uniform_type(); type != ValueType::Null) {
      types.note(type, column.bits);
      continue;
    }
    for (size_t cell = 0; cell < column.size(); ++cell) types.note(column.types[cell], column.bits[cell]);
  }
}

void PageSurvey::see_group(uint32_t group) {
  if (group >= groups_.size()) groups_.resize(group + 1);
  groups_[group] = 1;
}

}  // namespace weft
