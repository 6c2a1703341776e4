#include <array>

#include "query/endpoints.hpp"
#include "query/request/selector_parameters.hpp"

namespace weft {
namespace {

std::string requested_name(const QueryRequest& request, bool is_of_column) {
  const std::string_view name = request.parameters.one("as").value_or("");
  if (name.empty()) fail(Fault::Invalid, "give the new name, with as=NAME");
  const Limits& limits = request.resources.limits;
  if (const auto problem = name_problem(name, is_of_column ? limits.name_bytes : limits.id_bytes))
    fail(Fault::Invalid, "the new name {} {}", in_quotes(name), *problem);
  return is_of_column ? canonical_column(name) : std::string(name);
}

}  // namespace

uint64_t rename_readings(Store& store, const QueryRequest& request) {
  const Parameters& parameters = request.parameters;
  parameters.allow_only(parameter_names(Endpoint::Rename));
  refuse_empty_prefix(parameters);
  const Selectors selectors = requested_selectors(request, {.now = request.resources.now});
  const SensorSelector& sensors = selectors.sensors;
  const bool is_of_column = parameters.one("column").has_value();
  if (!is_of_column && (sensors.ids.size() != 1 || parameters.one("prefix") || !sensors.attributes.empty())) {
    fail(Fault::Invalid, "say what to rename: one sensor=OLD, or column=OLD with any of sensor, prefix and tag.NAME");
  }
  const std::string name = requested_name(request, is_of_column);
  const bool merges = parameters.flag("merge");

  const auto choose = [&](const TableView& view) {
    for (const std::string& id : sensors.ids) require_sensor(selectors.table, view, id);
    selectors.check_names(std::array{&view});
    const std::optional<ColumnId> column = is_of_column ? view.find_column(selectors.columns[0]) : std::nullopt;
    if (is_of_column && !column) fail(Fault::Invalid, "name one column; a family is renamed a column at a time");
    return Renaming{view.sensors(sensors), column, name, merges};
  };
  return store.rename(selectors.table, choose, parameters.flag("dry_run"));
}

}  // namespace weft
