#include "query/result/wide_columns.hpp"

#include <algorithm>

namespace weft {
namespace {

/// Which of a plan's result columns each group has.
class ColumnsByGroup {
 public:
  ColumnsByGroup(const Selectors& selectors, const TablePlan& table) : table_(table), members_(table.groups.size()) {
    const Plan& plan = table.plan;
    for (size_t sensor = 0; !members_.empty() && sensor < plan.selection.sensors.size(); ++sensor) {
      members_[plan.aggregation->groups[sensor]].push_back(plan.selection.sensors[sensor]);
    }
    for (uint32_t column = 0; column < plan.result_columns(); ++column) {
      const uint32_t source = plan.source_of(column);
      const bool named = std::ranges::find(selectors.columns, table.column_name(source)) != selectors.columns.end();
      if (named && !selectors.sensors.ids.empty()) {
        always_.push_back(column);
      } else {
        by_source_.emplace_back(plan.selection.columns[source], column);
      }
    }
    std::ranges::sort(by_source_);
  }

  /// Ascending.
  [[nodiscard]] std::vector<uint32_t> of(uint32_t group) const {
    const auto sensors =
        members_.empty() ? std::span(&table_.plan.selection.sensors[group], 1) : std::span(members_[group]);
    std::vector<uint32_t> columns = always_;
    for (const ColumnId sent : table_.view->columns_of(sensors)) {
      for (const Made& made : std::ranges::equal_range(by_source_, sent, {}, &Made::first))
        columns.push_back(made.second);
    }
    std::ranges::sort(columns);
    return columns;
  }

 private:
  using Made = std::pair<ColumnId, uint32_t>;  ///< A result column, after the one that it is made from.

  const TablePlan& table_;
  std::vector<std::vector<SensorId>> members_;
  std::vector<Made> by_source_;
  std::vector<uint32_t> always_;
};

}  // namespace

Sheet::WideColumns widen(const Selectors& selectors, const TablePlan& table, const Resources& resources,
                         Heading& heading, Reservation& room) {
  std::vector<std::string>& names = heading.columns;
  const ColumnsByGroup columns_by_group(selectors, table);
  const std::vector<std::string> narrow = std::exchange(names, {});
  Sheet::WideColumns wide;
  size_t bytes = 0;
  for (uint32_t group = 0; group < table.group_count(); ++group) {
    for (const uint32_t column : columns_by_group.of(group)) {
      std::string& name = names.emplace_back(table.group_name(group));
      if (narrow.size() > 1) name.append("/").append(narrow[column]);
      if (name == "time") name = canonical_column(name);
      heading.sources.push_back({group, narrow[column]});
      bytes += column_name_bytes(name);
      wide.columns.push_back(column);
    }
    check_width(names.size(), resources);
    room.resize(bytes, "select fewer sensors or columns, or use shape=narrow");
    wide.first.push_back(wide.columns.size());
  }
  return wide;
}

}  // namespace weft
