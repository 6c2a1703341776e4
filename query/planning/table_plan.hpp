#pragma once

#include <memory>
#include <string>
#include <vector>

#include "query/pipeline/resources.hpp"
#include "query/planning/query.hpp"
#include "store/store.hpp"

namespace weft {

/// A query's plan for one table, with the snapshot that it is of and the names of its groups.
struct TablePlan {
  std::string table;
  std::shared_ptr<const TableView> view;
  Plan plan;
  /// Empty if each sensor is its own. They are sorted, unless `in_rank_order`.
  std::vector<std::string> groups;
  bool in_rank_order = false;
  ScanCost ranking_cost;
  Reservation memory;  ///< For the lists of sensors and groups.

  [[nodiscard]] size_t group_count() const { return groups.empty() ? plan.selection.sensors.size() : groups.size(); }
  [[nodiscard]] std::string_view group_name(uint32_t group) const {
    return groups.empty() ? view->sensor_name(plan.selection.sensors[group]) : groups[group];
  }
  /// That of a shown column.
  [[nodiscard]] std::string_view column_name(uint32_t column) const {
    return view->column_name(plan.selection.columns[column]);
  }
  [[nodiscard]] std::vector<std::string> column_names() const;
  /// Sets `groups`, and reserves their memory.
  void name_groups(std::vector<std::string> names);
};

/// Takes a snapshot of the query's table, or of each in order of name, and plans its selection, with derived columns.
std::vector<TablePlan> plan_tables(Store& store, const Query& query, const Resources& resources);

/// Throws Fault::TooLarge if a result may not have so many columns.
void check_width(size_t columns, const Resources& resources);

}  // namespace weft
