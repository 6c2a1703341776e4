#include <iomanip>
#include <sstream>

#include <strings.h>

#include "daemon/routes/catalog_json.hpp"
#include "daemon/routes/querying.hpp"
#include "daemon/routes/responses.hpp"
#include "daemon/routes/route_table.hpp"

namespace weft {
namespace {

Response query(const Request& request) {
  std::istringstream statement(std::string(with_form_body(request).one("q").value_or("")));
  std::string verb;
  std::string noun;
  std::string name;
  statement >> verb >> noun >> std::quoted(name);
  if (strcasecmp(verb.c_str(), "CREATE") != 0 || strcasecmp(noun.c_str(), "DATABASE") != 0) {
    fail(Fault::Invalid, "/query takes only CREATE DATABASE; read with GET /v1/readings");
  }
  request.store.create_namespace(checked_name("database", name, request.services.settings.limits));
  return json_response([](JsonWriter& json) { json.key("results").raw(R"([{"statement_id":0}])"); });
}

}  // namespace

void add_influx_query_routes(std::vector<Route>& table) {
  for (const std::string_view method : {"GET", "POST"}) {
    table.push_back({method, "/query", Need::AnyToken, Lane::Query, query, std::nullopt, false, true});
  }
}

}  // namespace weft
