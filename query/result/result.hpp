#pragma once

#include <memory>
#include <string>
#include <vector>

#include "query/request/paging.hpp"
#include "query/request/presentation.hpp"
#include "store/store.hpp"

namespace weft {

/// A planned query with its names and its shape: all that answering it takes.
class Result {
 public:
  /// Starts with the selection as it stands: a row for each sensor, and a column for each shown one.
  Result(Store& store, const QueryRequest& request, Paging page, Shape shape);

  /// Throws Fault::TooLarge if a result may not have so many columns.
  void check_width(size_t columns) const;
  /// Once the plan is complete, settles the output's columns, and reserves the memory that its width takes.
  void settle_columns();

  [[nodiscard]] size_t group_count() const { return groups.empty() ? plan.selection.sensors.size() : groups.size(); }
  [[nodiscard]] std::string_view group_name(uint32_t group) const {
    return groups.empty() ? view->sensor_name(plan.selection.sensors[group]) : groups[group];
  }
  /// Makes rows of the result's shape from a chunk, ascending in `order`.
  void lay_out(Chunk chunk, KeyOrder order, Sheet& sheet) const;
  /// That of the row's group. Empty for a wide row, which has them all.
  [[nodiscard]] std::string_view sensor_name(const Sheet& sheet, const Sheet::Row& row) const {
    return heading.shape == Shape::Wide ? "" : group_name(sheet.sensors()[row.sensor]);
  }
  /// How many groups' names sort before `name`.
  [[nodiscard]] uint32_t groups_before(std::string_view name) const;
  /// The place of the cursor's column, if it has one that is still there.
  [[nodiscard]] std::optional<uint32_t> cursor_column() const;

  Paging paging;
  Selectors selectors;
  FormatName format;
  bool explains;  ///< Whether to tell what the rows cost, in place of them.
  Heading heading;
  Resources resources;
  std::shared_ptr<const TableView> view;
  Plan plan;
  std::vector<std::string> groups;  ///< Sorted. Empty if each sensor is its own.

 private:
  void widen();

  Sheet::WideColumns wide_;
  Reservation names_;
};

}  // namespace weft
