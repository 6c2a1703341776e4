#include "daemon/alerts/rule.hpp"

#include <algorithm>
#include <utility>

#include "query/planning/table_plan.hpp"
#include "query/request/query_parameters.hpp"
#include "store/model/if_found.hpp"
#include "store/upkeep/scheduler.hpp"

namespace weft::alerting {

Rule::Rule(AlertSettings given, const Limits& limits) : settings(std::move(given)) {
  try {
    query = parse_request({.parameters = settings.selectors}, {}).query;
    if (!query.derived.empty()) derivations = parse_derivations(query, limits);
    if (!is_on_silence() && selectors().conditions.empty()) {
      fail(Fault::Invalid, R"(say when it fires, as in filter = "celsius>-12" or silent = "1h")");
    }
  } catch (const Error& error) {
    fail(Fault::Invalid, "{}: alerts.{}: {}", settings.origin, name(), error.what());
  }
  Parameters sensors;
  Parameters derived;
  for (const auto& [key, value] : settings.selectors.entries()) {
    if (key == "derive") derived.add(key, value);
    if (key != "derive" && key != "filter" && key != "column") sensors.add(key, value);
  }
  sensors_key = sensors.to_form();
  derivations_key = derived.to_form();
}

bool Rule::covers(const TableName& table) const {
  return query.spans_tables() ? selectors().table.space == table.space : selectors().table == table;
}

std::optional<std::string> Rule::mismatch(Store& store, const Resources& resources) const {
  Query probe = query;
  if (!is_on_silence()) probe.selectors.columns = {column()};  // Saves listing them all.
  const std::optional<Error> failure = failure_of([&] {
    if (std::ranges::all_of(plan_tables(store, probe, resources),
                            [](const TablePlan& table) { return table.plan.selection.sensors.empty(); })) {
      fail(Fault::NotFound, "no sensor matches");
    }
  });
  return failure ? std::optional<std::string>(failure->what()) : std::nullopt;
}

std::shared_ptr<const TableView> find_table(Store& store, const TableName& table) {
  try {
    return store.read(table);
  } catch (const Error& error) {
    if (error.fault() != Fault::NotFound) throw;
    return nullptr;
  }
}

std::vector<TableName> tables_named(Store& store, const TableName& table) {
  if (table.table != kEveryTable) return {table};
  std::vector<TableName> names;
  if_found([&] {
    for (TableSummary& each : store.tables(table.space)) names.push_back(std::move(each.name));
  });
  return names;
}

}  // namespace weft::alerting
