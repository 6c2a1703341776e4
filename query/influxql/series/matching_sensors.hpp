#pragma once

#include <span>
#include <string>
#include <vector>

#include "query/expression/formula.hpp"
#include "query/influxql/planning/series_source.hpp"
#include "query/pipeline/plan.hpp"
#include "query/pipeline/resources.hpp"

namespace weft::influxql {

/// A WHERE clause applied to one source: the sensors that its tag conditions allow, known by their places in id
/// order, and what their rows must still pass. A tag that a sensor lacks is the empty string.
class MatchingSensors {
 public:
  enum class Missing { Null, Empty };

  /// `tag_keys` are the tags that the caller will ask for, by their places in that list.
  MatchingSensors(const SeriesSource& source, std::span<const Expression> terms, std::vector<std::string> tag_keys,
                  const Resources& resources);

  [[nodiscard]] std::span<const SensorId> ids() const { return ids_; }
  [[nodiscard]] std::string_view tag(uint32_t sensor, size_t key) const {
    return stored_text(tag_heap_, tags_[sensor * tag_keys_.size() + key]);
  }
  /// Adds a row for each of `sensors` to an empty column.
  void add_tags(size_t key, std::span<const uint32_t> sensors, Column& column, Missing missing) const;
  [[nodiscard]] bool tests_rows() const { return !tested_columns_.empty(); }

  /// A plan for the passing rows of some `sensors`, which ascend. It refers to this object.
  [[nodiscard]] Plan plan(std::span<const uint32_t> sensors, std::vector<ColumnId> columns, TimeRange times) const;

 private:
  /// An input's slot is its place in `tag_keys_`, or this plus its place in `tested_columns_`.
  static constexpr uint32_t kFirstColumn = 1U << 30U;

  Expression bind(const SeriesSource& source, Expression term);
  static bool reads_rows(const Expression& bound);
  /// `bound`, with every comparison of a field taken as true: a sensor that fails this has no passing row.
  static Expression if_rows_pass(Expression bound);
  void keep_matching(const SeriesSource& source, const std::optional<Formula>& tag_test);
  void test_rows(const Chunk& chunk, std::span<const uint32_t> sensors, std::span<const uint32_t> column_places,
                 std::span<uint8_t> keep) const;

  std::vector<SensorId> ids_;
  Resources resources_;
  std::vector<std::string> tag_keys_;
  std::vector<uint64_t> tags_;  ///< By sensor, then key; for `stored_text`.
  std::string tag_heap_;
  Reservation memory_;

  std::vector<ColumnId> tested_columns_;
  std::vector<Filter> filters_;  ///< Of places in `tested_columns_`. The store can skip blocks by these.
  std::optional<Formula> row_test_;
  std::vector<uint32_t> row_test_slots_;
};

}  // namespace weft::influxql
