#include <array>

#include "query/endpoints.hpp"
#include "query/request/parameter_values.hpp"
#include "query/request/selector_parameters.hpp"

namespace weft {
namespace {

/// An empty variable in a script must not become a delete of everything.
void require_a_selector(const Parameters& parameters, const Selectors& selectors) {
  refuse_empty_prefix(parameters);
  if (selectors.sensors.ids.empty() && !parameters.one("prefix") && selectors.sensors.attributes.empty() &&
      selectors.columns.empty() && !selectors.column_from && !selectors.column_to && selectors.conditions.empty() &&
      selectors.times == TimeRange{}) {
    fail(Fault::Invalid,
         "say what to delete with sensor, prefix, tag.NAME, column, from, to, at or filter; to remove everything, "
         "DELETE /v1/tables/{{name}}");
  }
}

}  // namespace

uint64_t delete_readings(Store& store, const QueryRequest& request) {
  const Parameters& parameters = request.parameters;
  parameters.allow_only(parameter_names(Endpoint::Delete));
  const TimeContext clock = requested_clock(parameters, request.resources.now);
  Selectors selectors = requested_selectors(request, clock);
  const auto time = [&](std::string_view text) { return parse_time(text, clock); };
  // A read takes a time out of range for no bound. Here it may be a wrong `precision`, which must not widen a delete.
  for (const std::string_view bound : {"from", "to"}) parsed(parameters, bound, time);
  if (const auto at = parsed(parameters, "at", time)) {
    if (parameters.one("from") || parameters.one("to")) {
      fail(Fault::Invalid, "at= is one time, and from= and to= a range; give one or the other");
    }
    selectors.times = {*at, *at};
  }
  require_a_selector(parameters, selectors);

  const auto choose = [&](const TableView& view) {
    const std::array views{&view};
    selectors.check_names(views);
    // A slice's bounds need not exist, so a mistyped one would quietly take in more columns.
    if (selectors.column_from) check_column(views, "column_from", *selectors.column_from);
    if (selectors.column_to) check_column(views, "column_to", *selectors.column_to);
    Plan plan = selectors.select(view);
    std::vector<ColumnId>& columns = plan.selection.columns;
    std::vector<ColumnId> tested(columns.begin() + plan.shown_columns, columns.end());
    columns.resize(plan.shown_columns);
    return Deletion{std::move(plan.selection), std::move(tested), std::move(plan.filters)};
  };
  return store.erase(selectors.table, choose, parameters.flag("dry_run"));
}

}  // namespace weft
