#include "daemon/routes/querying.hpp"
#include "daemon/routes/route_table.hpp"
#include "query/influxql/answer.hpp"

namespace weft {
namespace {

/// Any token comes in: the confined store then asks each statement for the scope that it needs.
Response query(const Request& request) {
  return streamed(influxql::answer_query(request.store, with_form_body(request), resources_of(request)));
}

}  // namespace

void add_influx_query_routes(std::vector<Route>& table) {
  for (const std::string_view method : {"GET", "POST"}) {
    table.push_back({method, "/query", Need::AnyToken, Lane::Query, query, std::nullopt, false, true});
  }
}

}  // namespace weft
