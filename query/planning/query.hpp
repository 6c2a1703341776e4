#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "query/output/heading.hpp"
#include "query/planning/selectors.hpp"

namespace weft {

/// As a table's name, every table of the namespace.
constexpr std::string_view kEveryTable = "*";

/// A column that is worked out from others.
struct NamedExpression {
  std::string name;
  std::string expression;
};

enum class Combination : uint8_t { Sum, Mean, Min, Max, Count };
constexpr std::array<std::string_view, 5> kCombinationNames{"sum", "mean", "min", "max", "count"};

struct Ranking {
  uint64_t count = 0;
  bool greatest = true;
};

/// A row of a result, by names and times, so that it outlasts writes, deletes and restarts.
struct RowName {
  Time time = 0;
  std::string sensor;  ///< Or, where rows come in the order of a ranking, the rank.
  std::string column;
  std::string table;  ///< Empty unless the rows name theirs.
};

/// What is asked of a store, by name. docs/reading.md gives the meaning of each part, as the parameter of that name.
struct Query {
  Selectors selectors;
  std::vector<NamedExpression> derived;

  // Only for readings.
  bool of_summaries = false;  ///< Lists the lasting summaries in their place, as `SummaryView::as_table` has them.
  std::optional<Buckets> every;
  std::vector<std::string> aggregates;
  /// Attributes. With none, all sensors are one group; if it is not set, each is its own.
  std::optional<std::vector<std::string>> by;
  std::optional<Combination> combine;
  std::optional<Ranking> ranking;
  Fill fill;

  uint32_t versions = 1;           ///< Only for latest values.
  std::optional<Duration> silent;  ///< Only for a list of sensors.

  std::vector<NamedExpression> computed;
  Shape shape = Shape::Rows;
  KeyOrder order = KeyOrder::ByTime;
  bool descending = false;
  /// Whether the rows are to be stored again. Each cell then keeps its own time, and a large row may come as several.
  bool for_writing_back = false;
  std::optional<KeyOrder> via;

  std::optional<uint64_t> limit;
  std::optional<RowName> start;

  [[nodiscard]] bool is_aggregated() const { return every || !aggregates.empty(); }
  [[nodiscard]] bool spans_tables() const { return selectors.table.table == kEveryTable; }
};

}  // namespace weft
