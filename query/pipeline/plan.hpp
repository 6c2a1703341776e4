#pragma once

#include <cstdint>
#include <functional>
#include <limits>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "query/pipeline/aggregate.hpp"
#include "store/model/buckets.hpp"
#include "store/table_view.hpp"

namespace weft {

/// One column of an aggregated result.
struct Output {
  uint32_t column;  ///< A place in the selection, below `Plan::shown_columns`.
  Aggregate aggregate;
};

struct Aggregation {
  Buckets buckets;
  std::vector<Output> outputs;
  /// Each selected sensor's group, numbered from 0 with none left out. If empty, each sensor is its own group.
  std::vector<uint32_t> groups;
  /// By output. If given, each sensor is aggregated and filled on its own, and these make one value of a group's.
  std::vector<Aggregate> combinations;
};

/// What goes where a group has no value. With buckets, every group gets a row for every bucket of the time range; an
/// open end of the range stops at the selection's first or last reading. Without, every sensor gets a row for each
/// time at which any has a reading, and the order must be by time.
struct Fill {
  enum class Kind { None, Null, Number, Previous, Linear };

  Kind kind = Kind::None;
  Value number;                   ///< Null unless `kind` is Number.
  std::optional<Duration> limit;  ///< Also ends a value's hold, for `Aggregate::Input::Holds`.
};

/// A row's place in a result.
struct ResultKey {
  uint32_t group = 0;
  Time time = 0;
};

/// A query, with every name resolved.
struct Plan {
  Selection selection;
  /// How many of the selection's columns are wanted. The rest are only read for `filters` and `predicate`.
  uint32_t shown_columns = 0;
  std::vector<Filter> filters;
  /// If set, clears the flags of the rows to drop. Its chunk names sensors and columns by their places in `selection`.
  std::function<void(const Chunk&, std::span<uint8_t> keep)> predicate;

  std::optional<Aggregation> aggregation;
  Fill fill;

  KeyOrder order = KeyOrder::ByTime;
  bool descending = false;
  std::optional<KeyOrder> via;
  /// Where in that order to start. By time, the result starts with all of the groups at that time.
  std::optional<ResultKey> start;
  /// A hint that the caller will stop after about so many rows.
  uint64_t rows_wanted = std::numeric_limits<uint64_t>::max();
  /// Whether each time's rows must all be in one chunk. The order must be by time.
  bool whole_times = false;
  /// Whether a row that is too large for memory may come as several, each with some of its columns.
  bool may_split_rows = false;
  /// If not, `Source::nearest` may give empty text, for a caller that wants only times.
  bool needs_text = true;
  /// Whether the caller aggregates the rows itself, so that readings which gave way to summaries would be missed.
  bool needs_all_readings = false;

  [[nodiscard]] size_t result_columns() const { return aggregation ? aggregation->outputs.size() : shown_columns; }
  /// The place in the selection of the column that a result's column is made from.
  [[nodiscard]] uint32_t source_of(uint32_t result_column) const {
    return aggregation ? aggregation->outputs[result_column].column : result_column;
  }
  [[nodiscard]] Aggregate::WhenEmpty when_empty(uint32_t result_column) const {
    return aggregation ? aggregation->outputs[result_column].aggregate.when_empty : Aggregate::WhenEmpty::AnyFill;
  }
  [[nodiscard]] bool is_angle(uint32_t result_column) const {
    return aggregation && aggregation->outputs[result_column].aggregate.is_angle;
  }
};

}  // namespace weft
