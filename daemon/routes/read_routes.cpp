#include "daemon/routes/querying.hpp"
#include "daemon/routes/responses.hpp"
#include "daemon/routes/route_table.hpp"

namespace weft {
namespace {

QueryRequest query_of(const Request& request, Parameters parameters) {
  return {std::move(parameters), request.head.accept, std::string(request.grant.prefix()), resources_of(request)};
}

template <auto Ask>
Response get(const Request& request) {
  return streamed(Ask(request.store, query_of(request, request.parameters)));
}

Response post_query(const Request& request) {
  return streamed(answer_readings(request.store, query_of(request, with_form_body(request))));
}

Response erase(const Request& request) {
  const uint64_t cells = delete_readings(request.store, query_of(request, request.parameters));
  return json_response([&](JsonWriter& json) { json.key("deleted").number(cells); });
}

Response follow(const Request& request) {
  // Events come from batches, not through the confined store.
  request.grant.require_namespace(request.parameters.one("namespace").value_or(kDefaultNamespace));
  const auto listener = std::make_shared<LiveFeed::Listener>(request.services.live, request.store,
                                                             query_of(request, request.parameters), request.wake);
  const auto events = [listener](std::string& piece) {
    if (!listener->take(piece)) {
      piece += "event: lagged\ndata: {\"error\":\"readings came faster than they were read; select fewer\"}\n\n";
      return Flow::End;
    }
    if (piece.empty()) piece = ":\n\n";  // A comment, which keeps proxies from closing a quiet stream.
    return Flow::Waiting;
  };
  return {.content_type = "text/event-stream",
          .headers = "Cache-Control: no-store\r\nX-Accel-Buffering: no\r\n",
          .stream = events};
}

std::vector<std::string_view> names(Endpoint endpoint) {
  const auto known = parameter_names(endpoint);
  return {known.begin(), known.end()};
}

}  // namespace

void add_read_routes(std::vector<Route>& table) {
  table.push_back({"GET", "/v1/readings", Need::Read, Lane::Query, get<answer_readings>, names(Endpoint::Readings)});
  table.push_back({"POST", "/v1/query", Need::Read, Lane::Query, post_query, names(Endpoint::Readings)});
  table.push_back({"GET", "/v1/latest", Need::Read, Lane::Query, get<answer_latest>, names(Endpoint::Latest)});
  table.push_back({"GET", "/v1/sensors", Need::Read, Lane::Query, get<answer_sensors>, names(Endpoint::Sensors)});
  table.push_back({"GET", "/v1/live", Need::Read, Lane::Query, follow, names(Endpoint::Live)});
  table.push_back({"DELETE", "/v1/readings", Need::Admin, Lane::Change, erase, names(Endpoint::Delete)});
}

}  // namespace weft
