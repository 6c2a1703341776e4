#include "query/planning/table_plan.hpp"

#include "query/planning/derivation.hpp"
#include "query/planning/derived_view.hpp"
#include "store/model/if_found.hpp"
#include "store/summary_view.hpp"

namespace weft {
namespace {

std::vector<TablePlan> take_snapshots(Store& store, const Query& query, MemoryPool& memory) {
  std::vector<TablePlan> tables;
  const auto read = [&](const TableName& name) {
    tables.push_back({.table = name.table, .view = store.read(name), .memory = Reservation(memory)});
  };
  if (!query.spans_tables()) {
    read(query.selectors.table);
    return tables;
  }
  for (const TableSummary& table : store.tables(query.selectors.table.space)) {
    if_found([&] { read(table.name); });  // It may just have been dropped.
  }
  return tables;
}

std::shared_ptr<const TableView> summaries_in(const std::shared_ptr<const TableView>& view) {
  if (view->summaries() == nullptr) fail(Fault::Invalid, "this table keeps no summaries");
  const auto both = std::make_shared<std::pair<std::shared_ptr<const TableView>, std::unique_ptr<TableView>>>(
      view, view->summaries()->as_table());
  return {both, both->second.get()};
}

std::vector<const TableView*> views_of(const std::vector<TablePlan>& tables) {
  std::vector<const TableView*> views;
  views.reserve(tables.size());
  for (const TablePlan& table : tables) views.push_back(table.view.get());
  return views;
}

}  // namespace

std::vector<std::string> TablePlan::column_names() const {
  std::vector<std::string> names;
  names.reserve(plan.shown_columns);
  for (uint32_t column = 0; column < plan.shown_columns; ++column) names.emplace_back(column_name(column));
  return names;
}

void TablePlan::name_groups(std::vector<std::string> names) {
  groups = std::move(names);
  size_t bytes = plan.selection.sensors.size() * sizeof(SensorId) + plan.selection.columns.size() * sizeof(ColumnId);
  for (const std::string& name : groups) bytes += sizeof(std::string) + name.size();
  memory.resize(bytes, "select fewer sensors");
}

std::vector<TablePlan> plan_tables(Store& store, const Query& query, const Resources& resources) {
  std::vector<TablePlan> tables = take_snapshots(store, query, *resources.memory);
  if (query.of_summaries) tables.front().view = summaries_in(tables.front().view);
  if (!query.derived.empty()) {
    const std::shared_ptr<const Derivations> derivations = parse_derivations(query, views_of(tables), resources);
    for (TablePlan& table : tables) table.view = with_derived_columns(std::move(table.view), derivations, resources);
  }
  query.selectors.check_names(views_of(tables));
  for (TablePlan& table : tables) {
    resources.throw_if_stopped();
    table.plan = query.selectors.select(*table.view);
    table.plan.order = query.order;
    table.plan.descending = query.descending;
    table.plan.via = query.via;
    table.name_groups({});
  }
  return tables;
}

void check_width(size_t columns, const Resources& resources) {
  if (columns <= resources.limits.output_columns) return;
  fail(Fault::TooLarge, "the result would have more than {} columns; select fewer sensors, columns or aggregates",
       resources.limits.output_columns);
}

}  // namespace weft
