#include "daemon/routes/query_requests.hpp"
#include "daemon/routes/route_table.hpp"
#include "query/endpoints.hpp"
#include "query/influxql/answer.hpp"

namespace weft {
namespace {

/// The URL's parameters, and then those of a form body.
Parameters with_form_body(const Request& request) {
  std::string_view form = request.body.view();
  form = form.substr(0, form.find_last_not_of("\r\n") + 1);  // As a file or a shell leaves it.
  if (form.starts_with('{')) fail(Fault::Invalid, "send the parameters as a form (a=1&b=2), not as JSON");
  reserve(request, decoded_form_bytes(request.head.target) + decoded_form_bytes(form));
  return Parameters::from_form(request.parameters.to_form().append("&").append(form));
}

Response streamed(std::unique_ptr<Answer> answer) {
  const std::string_view content_type = answer->content_type();
  return {.content_type = content_type, .stream = [shared = std::shared_ptr(std::move(answer))](std::string& piece) {
            return shared->next(piece) ? Flow::End : Flow::More;
          }};
}

template <auto Ask>
Response get(const Request& request) {
  return streamed(Ask(request.store, query_of(request, from_url(request))));
}

Response post_query(const Request& request) {
  return streamed(answer_readings(request.store, query_of(request, with_form_body(request))));
}

/// Any token comes in, since CREATE DATABASE needs only the write scope.
Response query_as_influx(const Request& request) {
  const auto require_read = [&] { request.grant.require(Scope::Read); };
  return streamed(influxql::answer_query(request.store, with_form_body(request), request.head.accept,
                                         resources_of(request), require_read));
}

Response erase(const Request& request) {
  const uint64_t cells = delete_readings(request.store, query_of(request, from_url(request)));
  return json_response([&](JsonWriter& json) { json.key("deleted").number(cells); });
}

Response follow(const Request& request) {
  // Events come from batches, not through the confined store.
  request.grant.require_namespace(request.parameters.one("namespace").value_or(kDefaultNamespace));
  const auto listener = std::make_shared<LiveFeed::Listener>(request.services.live, request.store,
                                                             query_of(request, from_url(request)), request.wake);
  const auto events = [listener](std::string& piece) {
    const LiveFeed::Taken taken = listener->take(piece);
    if (taken == LiveFeed::Taken::Lagged) {
      piece += "event: lagged\ndata: {\"error\":\"readings came faster than they were read; select fewer\"}\n\n";
      return Flow::End;
    }
    if (taken == LiveFeed::Taken::Quiet) piece = ":\n\n";  // A comment keeps proxies from closing the stream.
    return Flow::Waiting;
  };
  return {.content_type = "text/event-stream",
          .headers = "Cache-Control: no-store\r\nX-Accel-Buffering: no\r\n",
          .stream = events};
}

}  // namespace

void add_read_routes(std::vector<Route>& table) {
  table.push_back({"GET", "/v1/readings", Need::Read, Lane::Query, get<answer_readings>, names(Endpoint::Readings)});
  table.push_back(taking_body({"POST", "/v1/query", Need::Read, Lane::Query, post_query, names(Endpoint::Readings)}));
  table.push_back({"GET", "/v1/latest", Need::Read, Lane::Query, get<answer_latest>, names(Endpoint::Latest)});
  table.push_back({"GET", "/v1/sensors", Need::Read, Lane::Query, get<answer_sensors>, names(Endpoint::Sensors)});
  table.push_back({"GET", "/v1/summaries", Need::Read, Lane::Query, get<answer_summaries>, names(Endpoint::Summaries)});
  table.push_back({"GET", "/v1/live", Need::Read, Lane::Query, follow, names(Endpoint::Live)});
  table.push_back({"DELETE", "/v1/readings", Need::Admin, Lane::Change, erase, names(Endpoint::Delete)});
  for (const std::string_view method : {"GET", "POST"}) {
    table.push_back({.method = method,
                     .path = "/query",
                     .need = Need::AnyToken,
                     .lane = Lane::Query,
                     .handle = query_as_influx,
                     .influx = true});
  }
}

}  // namespace weft
