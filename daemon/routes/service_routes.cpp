#include <fmt/format.h>

#include "daemon/alerts/alerts.hpp"
#include "daemon/forward/forwarding.hpp"
#include "daemon/routes/route_table.hpp"
#include "daemon/services/metrics.hpp"

namespace weft {
namespace {

/// Anyone may ask for /health, and a cause may name files and tables, so only one who may read them all is told it.
std::vector<std::string> problems_for(const Request& request) {
  const bool tells_causes = request.grant.has(Scope::Read) && request.grant.reaches_everything();
  std::vector<std::string> problems = request.store.problems();
  if (!tells_causes && !problems.empty()) problems = {"the store has a problem; see the log"};
  std::vector<std::string> forwarding = request.services.forwarding->problems();
  if (!tells_causes && !forwarding.empty()) forwarding = {"forwarding has a problem; see the log"};
  problems.insert(problems.end(), forwarding.begin(), forwarding.end());
  for (const auto& [input, cause] : request.services.activity.refused_writes.recent()) {
    problems.push_back(
        fmt::format("{} writes were refused just now: {}", name_of(input), tells_causes ? cause : "see the log"));
  }
  std::vector<std::string> of_alerts = request.services.alerts->problems();
  if (!tells_causes && !of_alerts.empty()) of_alerts = {"alerts have a problem; see the log"};
  problems.insert(problems.end(), of_alerts.begin(), of_alerts.end());
  return problems;
}

Response health(const Request& request) {
  const std::vector<std::string> problems = problems_for(request);
  return json_response([&](JsonWriter& json) {
    json.key("name").string("weft").key("version").string(WEFT_VERSION);
    json.key("status").string(problems.empty() ? "pass" : "warn");
    if (problems.empty()) return;
    json.key("message").string(fmt::to_string(fmt::join(problems, "; "))).key("problems").begin_array();
    for (const std::string& problem : problems) json.string(problem);
    json.end_array();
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
  std::vector<StoreMetric> samples = request.store.metrics();
  for (const StoreMetric& metric : request.services.alerts->metrics()) samples.push_back(metric);
  request.services.forwarding->add_metrics(samples);
  return {.content_type = "text/plain; version=0.0.4; charset=utf-8",
          .body = metrics_text(request.services.activity, request.services.budget, samples)};
}

Response rejects(const Request& request) {
  const auto if_known = [](const std::string& name) { return name.empty() ? Value{} : Value::of_string(name); };
  return json_response([&](JsonWriter& json) {
    TimeWriter times;
    json.key("rejects").begin_array();
    for (const Reject& reject : request.services.activity.rejects()) {
      json.begin_object().key("time").time(reject.time, times);
      json.key("input").string(name_of(reject.input)).key("source").string(reject.source);
      json.key("token").value(if_known(reject.token)).key("sensor").value(if_known(reject.sensor));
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
  table.push_back({"GET", "/v1/rejects", Need::ReadEverything, Lane::Query, rejects, none});
}

}  // namespace weft
