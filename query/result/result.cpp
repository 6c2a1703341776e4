#include "query/result/result.hpp"

#include <algorithm>
#include <array>
#include <ranges>

#include "query/result/wide_columns.hpp"

namespace weft {
namespace {

/// Of one width, so that ranks sort as names do.
std::string rank_as_name(uint32_t rank) { return fmt::format("{:010}", rank); }

/// Those of the columns whose values are still measured in what their readings were.
Units units_of(const Query& query, const TablePlan& table, const std::vector<std::string>& columns) {
  constexpr std::array<std::string_view, 4> kInOtherUnits{"count", "integral", "duration", "changes"};
  const Units& stored = table.view->units();
  Units units;
  if (stored.empty() || query.combine == Combination::Count) return units;
  for (uint32_t column = 0; column < columns.size(); ++column) {
    const auto unit = stored.find(table.column_name(table.plan.source_of(column)));
    const bool is_in_other_unit =
        !query.aggregates.empty() &&
        std::ranges::count(kInOtherUnits, query.aggregates[column % query.aggregates.size()]) > 0;
    if (unit != stored.end() && !is_in_other_unit) units.emplace(columns[column], unit->second);
  }
  return units;
}

}  // namespace

Result::Result(Query query, Resources resources, std::vector<TablePlan> tables, Heading heading, Open open_sheets)
    : query_(std::move(query)),
      resources_(std::move(resources)),
      tables_(std::move(tables)),
      heading_(std::move(heading)),
      open_(open_sheets),
      names_(*resources_.memory) {
  for (const TablePlan& table : tables_) first_groups_.push_back(first_groups_.back() + table.group_count());
  heading_.table = query_.selectors.table.table;
  heading_.names_tables = query_.spans_tables();
  heading_.shape = query_.shape;
  heading_.name_of = [this](uint32_t group) { return group_name(group); };
  if (!query_.spans_tables() && heading_.kinds.empty())
    heading_.units = units_of(query_, tables_.front(), heading_.columns);
  settle_columns();
  if (query_.start) start_ = find(*query_.start);
}

void Result::settle_columns() {
  const size_t chunk_columns = heading_.columns.size();
  if (heading_.shape == Shape::Wide) wide_ = widen(query_.selectors, tables_.front(), resources_, heading_, names_);
  if (!query_.computed.empty()) computed_ = ComputedColumns(query_, resources_, chunk_columns, heading_.columns, wide_);
  check_width(heading_.columns.size(), resources_);
  size_t bytes = 0;
  for (const std::string& name : heading_.columns) bytes += column_name_bytes(name);
  for (const WideSource& source : heading_.sources) bytes += sizeof(source) + source.column.size();
  for (const auto& [column, unit] : heading_.units) bytes += column_name_bytes(column) + unit.size();
  names_.resize(bytes, "select fewer sensors or columns");
}

GroupName Result::group_name(uint32_t group) const {
  const size_t table = std::ranges::upper_bound(first_groups_, group) - first_groups_.begin() - 1;
  return {heading_.names_tables ? tables_[table].table : std::string_view(),
          tables_[table].group_name(group - first_groups_[table])};
}

RowName Result::name_of(const Sheet::Key& row) const {
  if (heading_.shape == Shape::Wide) return {.time = row.time};
  const GroupName name = group_name(row.group);
  return {row.time, is_ranked() ? rank_as_name(row.group) : std::string(name.sensor),
          heading_.shape == Shape::Narrow ? heading_.columns[row.column] : "", std::string(name.table)};
}

Start Result::find(const RowName& row) const {
  Start start{.time = row.time};
  if (heading_.shape == Shape::Wide) return start;
  const auto order_of = [&](uint32_t group) {
    return is_ranked() ? rank_as_name(group) <=> row.sensor : group_name(group) <=> GroupName{row.table, row.sensor};
  };
  const auto all = std::views::iota(uint32_t{0}, group_count());
  start.group =
      std::ranges::partition_point(all, [&](uint32_t group) { return std::is_lt(order_of(group)); }) - all.begin();
  start.group_has_gone = start.group == group_count() || std::is_neq(order_of(start.group));
  const auto column = std::ranges::find(heading_.columns, row.column);
  if (heading_.shape == Shape::Narrow && column != heading_.columns.end())
    start.column = column - heading_.columns.begin();
  return start;
}

void Result::lay_out(Chunk chunk, KeyOrder order, Sheet& sheet) const {
  sheet.assign(std::move(chunk), order);
  if (heading_.shape == Shape::Narrow) sheet.narrow();
  if (heading_.shape == Shape::Wide) sheet.widen(wide_);
}

}  // namespace weft
