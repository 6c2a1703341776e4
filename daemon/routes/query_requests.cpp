#include "daemon/routes/query_requests.hpp"

#include "daemon/access/confined_store.hpp"

namespace weft {

Resources resources_of(const Request& request) {
  return {&request.services.budget.queries, request.services.settings.limits, system_time(), request.stop};
}

Parameters from_url(const Request& request) {
  reserve(request, decoded_form_bytes(request.head.target));
  return request.parameters;
}

QueryRequest query_of(const Request& request, Parameters parameters) {
  const Grant& grant = request.grant;
  if (grant.is_tenant() && parameters.flag("explain")) grant.require_every_sensor();  // Blocks hold everyone's.
  return {std::move(parameters), request.head.accept,
          [&grant](const SensorSelector& sensors) { check_selector(sensors, grant); }, resources_of(request),
          [&grant, &store = request.store](const TableName& table, std::string_view sensor) {
            return reaches(grant, store, table, sensor);
          }};
}

std::vector<std::string_view> names(Endpoint endpoint) {
  const auto known = parameter_names(endpoint);
  return {known.begin(), known.end()};
}

}  // namespace weft
