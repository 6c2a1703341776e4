#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "query/pipeline/plan.hpp"

namespace weft {

/// The tables in which a query's names are looked up.
using Views = std::span<const TableView* const>;

/// A filter, before its column is looked up.
struct Condition {
  std::string column;
  Filter filter;
};

/// Which cells are meant, by name: what reading, deleting and listening share.
struct Selectors {
  TableName table;
  SensorSelector sensors;
  std::vector<std::string> words;    ///< Of `search`.
  std::vector<std::string> columns;  ///< Canonical names, and patterns that end in `:*`.
  std::optional<std::string> column_from;
  std::optional<std::string> column_to;
  TimeRange times;
  std::vector<Condition> conditions;

  /// Throws Fault::Invalid on a name that none of the tables has.
  void check_names(Views views) const;
  /// Looks the names up, giving a plan's selection, shown columns and filters. One that is not there matches nothing.
  [[nodiscard]] Plan select(const TableView& view) const;
  /// Whether `column`, `column_from` and `column_to` take in a canonical column.
  [[nodiscard]] bool includes_column(const TableSettings& settings, std::string_view column) const;
  /// Whether an id holds every word of `search`.
  [[nodiscard]] bool finds(std::string_view sensor) const;
};

/// The family that a pattern such as `diag:*` names; nothing for a column's name.
std::optional<std::string_view> family_in_pattern(std::string_view column);

// These throw Fault::Invalid, naming `parameter`, unless one of the tables has the name.
void check_column(Views views, std::string_view parameter, std::string_view name);
void check_attribute(Views views, std::string_view parameter, std::string_view attribute);

}  // namespace weft
