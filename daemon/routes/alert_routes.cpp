#include <algorithm>
#include <map>
#include <utility>

#include "daemon/alerts/alerts.hpp"
#include "daemon/routes/route_table.hpp"
#include "query/request/parameter_values.hpp"
#include "store/model/time_grammar.hpp"

namespace weft {
namespace alerting {
namespace {

constexpr uint64_t kDefaultListed = 100;

struct ActiveSensor {
  TableName table;
  std::string sensor;
  SensorState state;
};

struct RuleStatus {
  std::vector<ActiveSensor> sensors;
  size_t pending = 0;
  size_t firing = 0;
  std::string problem;
};

size_t bytes_of(const ActiveSensor& active) {
  return sizeof active + active.table.table.size() + active.sensor.size() + active.state.latest.heap_bytes();
}

/// With at most `most` sensors, the firing first.
RuleStatus status_of(const Ledger& ledger, const Rule& rule, uint64_t most) {
  RuleStatus status;
  ledger.inspect(rule.name(), [&](const RuleState& state) {
    status = {{}, state.pending, state.firing, state.problem};
    for (const Phase phase : {Phase::Firing, Phase::Pending}) {
      for (const auto& [table, sensors] : state.tables) {
        for (const auto& [sensor, own] : sensors) {
          if (status.sensors.size() == most) return;
          if (own.phase == phase) status.sensors.push_back({table, sensor, own});
        }
      }
    }
  });
  return status;
}

/// The confined store knows best which sensors a token reaches.
RuleStatus within_reach(RuleStatus all, const Request& request) {
  std::map<TableName, std::vector<std::string>> reached;
  for (const ActiveSensor& active : all.sensors) reached[active.table].push_back(active.sensor);
  for (auto& [table, names] : reached) {
    const SensorSelector asked{.ids = std::exchange(names, {})};
    const auto view = request.grant.reaches_namespace(table.space) ? find_table(request.store, table) : nullptr;
    if (!view) continue;
    for (const SensorId sensor : view->sensors(asked)) names.emplace_back(view->sensor_name(sensor));
  }
  RuleStatus own;
  for (ActiveSensor& active : all.sensors) {
    if (!std::ranges::binary_search(reached.at(active.table), active.sensor)) continue;
    ++(active.state.phase == Phase::Firing ? own.firing : own.pending);
    own.sensors.push_back(std::move(active));
  }
  return own;
}

void write_problem(JsonWriter& json, std::string_view problem) {
  json.key("problem").value(problem.empty() ? Value{} : Value::of_string(problem));
}

void write_status(JsonWriter& json, const RuleStatus& status, uint64_t most) {
  json.key("state").string(status.firing != 0 ? "firing" : status.pending != 0 ? "pending" : "ok");
  json.key("firing").number(status.firing).key("pending").number(status.pending).key("sensors").begin_array();
  TimeWriter times;
  for (const auto& [table, sensor, state] : std::span(status.sensors).first(std::min(most, status.sensors.size()))) {
    json.begin_object().key("table").string(table.table).key("sensor").string(sensor);
    json.key("state").string(state.phase == Phase::Firing ? "firing" : "pending");
    json.key("since").time(state.since, times).key("value").value(state.latest.value()).end_object();
  }
  json.end_array();
}

void write_definition(JsonWriter& json, const Rule& rule) {
  std::map<std::string_view, std::vector<std::string_view>> given;
  for (const auto& [key, value] : rule.settings.selectors.entries()) given[key].push_back(value);
  given.erase("namespace");
  given["table"] = {rule.selectors().table.table};
  json.key("rule").begin_object();
  for (const auto& [key, values] : given) {
    json.key(key);
    if (values.size() > 1) json.begin_array();
    for (const std::string_view value : values) json.string(value);
    if (values.size() > 1) json.end_array();
  }
  if (rule.is_on_silence()) json.key("silent").string(format_duration(rule.settings.silent));
  if (rule.settings.hold != 0) json.key("for").string(format_duration(rule.settings.hold));
  json.end_object();
}

Response list(const Request& request) {
  const Alerts& alerts = *request.services.alerts;
  const auto space = request.parameters.one("namespace");
  if (space) request.grant.require_namespace(*space);
  const uint64_t most = parsed(request.parameters, "limit", parse_count).value_or(kDefaultListed);
  const bool sees_rules = request.grant.reaches_every_sensor();
  const bool sees_receivers = request.grant.reaches_everything();
  const Resources resources{&request.services.budget.queries, request.services.settings.limits, system_time(),
                            request.stop};
  const std::shared_ptr<const AlertSetup> setup = alerts.setup();
  return json_response([&](JsonWriter& json) {
    json.key("alerts").begin_array();
    for (const Rule& rule : setup->rules) {
      const std::string& own_space = rule.selectors().table.space;
      if (space.value_or(own_space) != own_space || !request.grant.reaches_namespace(own_space)) continue;
      RuleStatus status = status_of(alerts.ledger(), rule, sees_receivers ? most : UINT64_MAX);
      if (!sees_receivers) status = within_reach(std::move(status), request);
      if (!sees_rules && status.sensors.empty()) continue;
      size_t bytes = 0;
      for (const ActiveSensor& active : status.sensors) bytes += bytes_of(active);
      reserve(request, bytes);

      json.begin_object().key("name").string(rule.name());
      write_status(json, status, most);
      json.key("namespace").string(own_space);
      if (sees_rules) write_definition(json, rule);
      if (sees_receivers) {
        json.key("notify").begin_array();
        for (const std::string& receiver : rule.settings.notify) json.string(receiver);
        json.end_array();
        write_problem(json,
                      status.problem.empty() ? rule.mismatch(request.store, resources).value_or("") : status.problem);
      }
      json.end_object();
    }
    json.end_array();
    if (!sees_receivers) return;
    json.key("receivers").begin_array();
    for (const auto& [name, status] : alerts.ledger().receivers()) {
      write_problem(json.begin_object().key("name").string(name).key("waiting").number(status.waiting), status.problem);
      json.end_object();
    }
    json.end_array();
  });
}

Response send_trial(const Request& request) {
  const std::string name(request.parameters.one("name").value_or(""));
  if (name.empty()) fail(Fault::Invalid, "give the name of an alert or a receiver, as in name=freezer");
  const std::shared_ptr<const AlertSetup> setup = request.services.alerts->setup();
  const Time now = system_time();
  Message trial{.listed = {{.alert = name, .is_firing = true, .sensor = "test"}},
                .ids = {static_cast<uint64_t>(now / kMicrosecond)},
                .is_trial = true};
  trial.listed.front().reading.keep(now, {});
  std::vector<std::string> wanted{name};
  if (const auto rule = std::ranges::find(setup->rules, name, &Rule::name); rule != setup->rules.end()) {
    wanted = rule->settings.notify;
    if (wanted.empty()) fail(Fault::Invalid, "the alert {} notifies no one; give it `notify`", in_quotes(name));
    trial.listed.front().table = rule->selectors().table;
    trial.listed.front().column = rule->column();
  } else if (!request.services.alerts->ledger().outbox(name)) {
    std::vector<std::string_view> known;
    for (const Rule& each : setup->rules) known.push_back(each.name());
    for (const Receiver& each : setup->receivers) known.push_back(each.settings().name);
    const std::string nearest = suggestion(name, known);
    fail(Fault::NotFound, "there is no alert or receiver {}{}", in_quotes(name),
         nearest.empty() ? "; after editing the settings, send weftd SIGHUP" : nearest);
  }
  return json_response([&](JsonWriter& json) {
    json.key("receivers").begin_array();
    for (const Receiver& receiver : setup->receivers) {
      if (std::ranges::find(wanted, receiver.settings().name) == wanted.end()) continue;
      json.begin_object().key("name").string(receiver.settings().name);
      write_problem(json, receiver.send(trial, request.stop).value_or(DeliveryFailure{}).reason);
      json.end_object();
    }
    json.end_array();
  });
}

}  // namespace
}  // namespace alerting

void add_alert_routes(std::vector<Route>& table) {
  using Names = std::vector<std::string_view>;
  table.push_back({"GET", "/v1/alerts", Need::Read, Lane::Query, alerting::list, Names{"namespace", "limit"}});
  table.push_back(
      {"POST", "/v1/alerts/test", Need::AdminEverything, Lane::Change, alerting::send_trial, Names{"name"}});
}

}  // namespace weft
