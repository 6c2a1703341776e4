#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "ingest/annotated/column.hpp"
#include "ingest/write_options.hpp"

namespace weft {

using CsvCells = std::span<const std::string_view>;

/// The `#datatype` or the like that `line` starts with, or nothing.
std::string_view annotation_at(std::string_view line);
/// Whether these cells name the columns of a result of Flux, or of the error that ended it.
bool is_flux_header(CsvCells cells);

/// What the rows under one header mean.
struct AnnotatedSchema {
  std::optional<AnnotatedColumn> measurement;
  std::optional<AnnotatedColumn> time;
  std::optional<AnnotatedColumn> field_name;  ///< With `field_value`, unless the table is pivoted.
  std::optional<AnnotatedColumn> field_value;
  std::vector<AnnotatedColumn> tags;
  std::vector<AnnotatedColumn> fields;  ///< Their labels are their columns' names.
  size_t width = 0;
  cctz::time_zone zone;
  bool is_error = false;
};

/// The rows over a header. Both calls throw Fault::Invalid for what cannot be followed.
class Annotations {
 public:
  /// `cells` follow the annotation's `name`, each in its column's place.
  void add(std::string_view name, CsvCells cells);
  [[nodiscard]] AnnotatedSchema schema_under(CsvCells header, const WriteOptions& options) const;

 private:
  void add_constant(CsvCells cells);
  [[nodiscard]] std::vector<AnnotatedColumn> columns_under(CsvCells header) const;

  std::vector<AnnotatedColumn> columns_;
  std::vector<AnnotatedColumn> constants_;
  std::optional<cctz::time_zone> zone_;
};

}  // namespace weft
