#pragma once

#include <cstdint>
#include <vector>

#include "columnar/column_types.hpp"
#include "query/output/sheet.hpp"

namespace weft {

/// Whether a sheet's output is just its chunk's rows, in some order, and so can be read column by column.
inline bool is_whole_chunk(const Heading& heading, const Sheet& sheet) {
  return heading.shape == Shape::Rows && sheet.size() == sheet.chunk().size();
}

/// What a file's schema has to know of all the rows that will follow it.
class PageSurvey {
 public:
  explicit PageSurvey(const Heading& heading);

  void see(Sheet& sheet);

  /// By column. A narrow page has one, for `value`.
  [[nodiscard]] const std::vector<columnar::TypesSeen>& types() const { return types_; }
  /// A flag for each group, up to the last that has a row.
  [[nodiscard]] const std::vector<uint8_t>& groups() const { return groups_; }
  /// Of a narrow page: a flag for each column that has a row.
  [[nodiscard]] const std::vector<uint8_t>& columns() const { return columns_; }

 private:
  void see(const Chunk& chunk);
  void see_group(uint32_t group);

  const Heading& heading_;
  std::vector<columnar::TypesSeen> types_;
  std::vector<uint8_t> groups_;
  std::vector<uint8_t> columns_;
};

}  // namespace weft
