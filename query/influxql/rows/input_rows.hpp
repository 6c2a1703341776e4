#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "query/influxql/series/groups.hpp"

namespace weft::influxql {

/// The values of a plan's inputs in one measurement, row by row, with LIMIT and OFFSET applied.
class InputRows {
 public:
  virtual ~InputRows() = default;
  /// Groups are taken in order.
  virtual void start(size_t group) = 0;
  /// Sets each input that the next row has, if only to null, and leaves the rest. False at the end of the group.
  /// Strings are valid until the next call.
  virtual bool next(Time& time, std::span<Value> inputs) = 0;
};

/// Where a measurement keeps the plan's inputs that are plain fields and tags.
struct PlainInputs {
  PlainInputs(const SelectPlan& plan, const Measurement& measurement);

  /// Sets the inputs that are tags. `sensors` has the plan's grouping as its keys, and then `tag_keys`.
  void load_tags(const MatchingSensors& sensors, uint32_t sensor, std::span<Value> inputs) const;

  std::vector<ColumnId> columns;
  std::vector<std::string> tag_keys;
  /// Pairs of an input's slot, and its place in `columns`, or among the sensors' keys.
  std::vector<std::pair<size_t, size_t>> field_slots;
  std::vector<std::pair<size_t, size_t>> tag_slots;
};

/// What rows are made from. All of it must outlive them.
struct RowSource {
  const SelectPlan& plan;
  const PlainInputs& plain;
  const Groups& groups;
  const Resources& resources;
};

/// For a plan without calls: a row for each sensor and time that has any of the fields.
std::unique_ptr<InputRows> reading_rows(const RowSource& source);
/// For a plan with calls: each is a series of its own, and these are joined by time.
std::unique_ptr<InputRows> computed_rows(const RowSource& source);

}  // namespace weft::influxql
