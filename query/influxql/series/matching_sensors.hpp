#pragma once

#include <span>
#include <string>
#include <vector>

#include "query/influxql/planning/measurement.hpp"
#include "query/pipeline/plan.hpp"

namespace weft::influxql {

/// A WHERE clause applied to one measurement: the sensors that its tag conditions allow, known by their places in id
/// order, and what their rows must still pass. A tag that a sensor lacks is the empty string.
class MatchingSensors {
 public:
  /// `tag_keys` are the tags that the caller will ask for, by their places in that list.
  MatchingSensors(const Measurement& measurement, std::span<const Expression> terms, std::vector<std::string> tag_keys,
                  const Resources& resources);

  [[nodiscard]] std::span<const SensorId> ids() const { return ids_; }
  [[nodiscard]] std::string_view tag(uint32_t sensor, size_t key) const {
    return stored_text(tag_heap_, tags_[sensor * tag_keys_.size() + key]);
  }
  [[nodiscard]] bool tests_rows() const { return !tested_columns_.empty(); }

  /// A plan for the passing rows of some `sensors`, which ascend. It refers to this object.
  [[nodiscard]] Plan plan(std::span<const uint32_t> sensors, std::vector<ColumnId> columns, TimeRange times) const;

 private:
  /// Where an input of a bound term comes from: a place in `tested_columns_`, or in `tag_keys_`.
  struct Operand {
    bool is_column;
    size_t place;

    bool operator==(const Operand&) const = default;
  };

  Expression bind(const Measurement& measurement, Expression term);
  [[nodiscard]] bool reads_rows(const Expression& bound) const;
  /// `bound`, with every comparison of a field taken as true: a sensor that fails this has no passing row.
  [[nodiscard]] Expression if_rows_pass(Expression bound) const;
  void keep_matching(const TableView& view, const Expression& tag_test);
  void load_tags(uint32_t sensor, std::span<Value> inputs) const;
  void test_rows(const Chunk& chunk, std::span<const uint32_t> sensors, std::span<const uint32_t> column_places,
                 std::span<uint8_t> keep) const;

  std::vector<SensorId> ids_;
  Resources resources_;
  std::vector<std::string> tag_keys_;
  std::vector<uint64_t> tags_;  ///< By sensor, then key; for `stored_text`.
  std::string tag_heap_;
  Reservation memory_;

  std::vector<Operand> operands_;
  std::vector<ColumnId> tested_columns_;
  std::vector<Filter> filters_;  ///< Of places in `tested_columns_`. The store can skip blocks by these.
  Expression row_test_{.kind = Expression::Kind::Operation, .op = Operator::And};
};

}  // namespace weft::influxql
