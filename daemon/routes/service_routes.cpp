#include "daemon/routes/route_table.hpp"
#include "daemon/services/metrics.hpp"

namespace weft {
namespace {

Response health(const Request& request) {
  const auto problem = request.store.write_problem();
  return json_response([&](JsonWriter& json) {
    json.key("name").string("weft").key("version").string(WEFT_VERSION).key("status").string(problem ? "warn" : "pass");
    if (!problem) return;
    // Anyone may ask for this, and the cause may name files.
    json.key("message").string(request.grant.has(Scope::Read) ? *problem : "writes are being refused; see the log");
  });
}

Response ping(const Request& request) {
  constexpr std::string_view kVersion = "1.8.10";  // Clients choose their dialect by it.
  const std::string_view verbose = request.parameters.one("verbose").value_or("");
  Response response = verbose.empty() || verbose == "false" || verbose == "0"
                          ? no_content()
                          : json_response([&](JsonWriter& json) { json.key("version").string(kVersion); });
  response.headers = fmt::format("X-Influxdb-Version: {}\r\nX-Influxdb-Build: Weft " WEFT_VERSION "\r\n", kVersion);
  return response;
}

Response metrics(const Request& request) {
  return {.content_type = "text/plain; version=0.0.4; charset=utf-8",
          .body = metrics_text(request.services.activity, request.services.budget, request.store.metrics())};
}

Response rejects(const Request& request) {
  return json_response([&](JsonWriter& json) {
    TimeWriter times;
    json.key("rejects").begin_array();
    for (const Reject& reject : request.services.activity.rejects()) {
      json.begin_object().key("time").time(reject.time, times);
      json.key("input").string(kInputNames[static_cast<size_t>(reject.input)]).key("source").string(reject.source);
      json.key("line").value(reject.line == 0 ? Value{} : Value::of_uint(reject.line));
      json.key("reason").string(reject.reason).end_object();
    }
    json.end_array();
  });
}

}  // namespace

void add_service_routes(std::vector<Route>& table) {
  const std::vector<std::string_view> none;
  table.push_back({"GET", "/health", Need::Nothing, Lane::Network, health});
  table.push_back(
      {.method = "GET", .path = "/ping", .need = Need::Nothing, .lane = Lane::Network, .handle = ping, .influx = true});
  table.push_back({"GET", "/metrics", Need::ReadEverything, Lane::Network, metrics, none});
  table.push_back({"GET", "/v1/rejects", Need::ReadEverything, Lane::Network, rejects, none});
}

}  // namespace weft
