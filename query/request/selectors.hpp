#pragma once

#include <optional>
#include <string>
#include <vector>

#include "query/pipeline/plan.hpp"
#include "query/request/query_request.hpp"
#include "store/model/time_grammar.hpp"

namespace weft {

/// `filter=`, before its column is looked up.
struct Condition {
  std::string column;
  Filter filter;
};

/// Reads `temperature>30`. Throws Fault::Invalid.
Condition parse_condition(std::string_view text);

/// Which cells a request means, by name: the parameters that reading, deleting and listening share.
struct Selectors {
  /// Relative times count from `now`. Throws on a mistake, and on a sensor that the caller may not see.
  Selectors(const QueryRequest& request, Time now);

  /// Looks the names up, giving a plan's selection, shown columns and filters. Throws on a name that was never there.
  [[nodiscard]] Plan select(const TableView& view) const;
  /// Whether `column`, `column_from` and `column_to` take in a canonical column.
  [[nodiscard]] bool includes_column(const TableSettings& settings, std::string_view column) const;
  /// Whether an id holds every word of `search`.
  [[nodiscard]] bool finds(std::string_view sensor) const;

  TableName table;
  TimeContext clock;
  SensorSelector sensors;
  std::vector<std::string> words;    ///< Of `search`.
  std::vector<std::string> columns;  ///< Canonical names, and patterns that end in `:*`.
  std::optional<std::string> column_from;
  std::optional<std::string> column_to;
  TimeRange times;
  std::vector<Condition> conditions;
};

// These throw Fault::Invalid, naming `parameter`, unless the table ever had the name.
ColumnId find_column(const TableView& view, std::string_view parameter, std::string_view name);
void check_attribute(const TableView& view, std::string_view parameter, std::string_view attribute);

}  // namespace weft
