#include <array>

#include "query/endpoints.hpp"
#include "query/request/selector_parameters.hpp"

namespace weft {

void label_sensors(Store& store, const QueryRequest& request, const std::vector<AttributeChange>& changes) {
  const Parameters& parameters = request.parameters;
  parameters.allow_only(parameter_names(Endpoint::Label));
  refuse_empty_prefix(parameters);
  const Selectors selectors = requested_selectors(request, {.now = request.resources.now});
  if (parameters.one("search") && selectors.words.empty())
    fail(Fault::Invalid, "search has no word; give one, or leave it out");
  if (parameters.entries().size() == parameters.all("namespace").size()) {
    fail(Fault::Invalid,
         "say which sensors with sensor, prefix, tag.NAME or search; for all of a table's, name the table");
  }
  Reservation memory(*request.resources.memory);
  store.edit_attributes(selectors.table, [&](const TableView& view) {
    for (const std::string& id : selectors.sensors.ids) require_sensor(selectors.table, view, id);
    selectors.check_names(std::array{&view});
    std::vector<SensorId> sensors = view.sensors(selectors.sensors);
    std::erase_if(sensors, [&](SensorId sensor) { return !selectors.finds(view.sensor_name(sensor)); });
    if (sensors.empty()) fail(Fault::NotFound, "no sensor of table {} matches", in_quotes(selectors.table.table));

    size_t logged_bytes = 0;
    for (const AttributeChange& change : changes)
      logged_bytes += 8 + change.name.size() + change.value.value_or("").size();
    size_t bytes = 0;
    for (const SensorId sensor : sensors) bytes += sizeof(std::string) + view.sensor_name(sensor).size() + logged_bytes;
    memory.resize(bytes, "select fewer sensors");
    std::vector<AttributeEdit> edits{{{}, changes}};
    for (const SensorId sensor : sensors) edits[0].sensors.emplace_back(view.sensor_name(sensor));
    return edits;
  });
}

}  // namespace weft
