#include <algorithm>
#include <array>

#include "daemon/routes/catalog_json.hpp"
#include "daemon/routes/query_requests.hpp"
#include "daemon/routes/route_table.hpp"
#include "daemon/upload/write_outcome.hpp"
#include "ingest/text/text.hpp"
#include "query/planning/column_order.hpp"

namespace weft {
namespace {

const Limits& limits_of(const Request& request) { return request.services.settings.limits; }

std::string namespace_of(const Request& request) {
  return checked_name("namespace", request.parameters.one("namespace").value_or(kDefaultNamespace), limits_of(request));
}

TableName table_named(std::string_view name, const Request& request) {
  return {namespace_of(request), checked_name("table", name, limits_of(request))};
}

void write_summary(const TableSummary& table, JsonWriter& json) {
  json.key("namespace").string(table.name.space).key("name").string(table.name.table);
  json.key("sensors").number(table.sensors).key("cells").number(table.stored_cells);
  json.key("by_sensor_bytes").number(table.by_sensor_bytes).key("by_time_bytes").number(table.by_time_bytes);
}

Response list_namespaces(const Request& request) {
  return json_response([&](JsonWriter& json) {
    json.key("namespaces").begin_array();
    for (const std::string& space : request.store.namespaces()) json.string(space);
    json.end_array();
  });
}

Response create_namespace(const Request& request) {
  request.store.create_namespace(checked_name("namespace", request.name, limits_of(request)));
  return no_content();
}

Response drop_namespace(const Request& request) {
  request.store.drop_namespace(checked_name("namespace", request.name, limits_of(request)));
  return no_content();
}

Response list_tables(const Request& request) {
  return json_response([&](JsonWriter& json) {
    json.key("tables").begin_array();
    for (const TableSummary& table : request.store.tables(namespace_of(request))) {
      write_summary(table, json.begin_object());
      json.end_object();
    }
    json.end_array();
  });
}

Response describe_table(const Request& request) {
  const TableName name = table_named(request.name, request);
  const auto view = request.store.read(name);
  size_t name_bytes = 0;
  const std::vector<ColumnId> columns = sorted_columns(*view);
  for (const ColumnId column : columns) name_bytes += view->column_name(column).size();
  for (const auto& [column, unit] : view->units()) name_bytes += column.size() + unit.size();
  reserve(request, std::min(2 * name_bytes, request.services.budget.queries.capacity_bytes()));
  const std::vector<TableSummary> tables = request.store.tables(name.space);
  const auto summary = std::ranges::find(tables, name, &TableSummary::name);
  return json_response([&](JsonWriter& json) {
    write_summary(summary == tables.end() ? TableSummary{name} : *summary, json);
    json.key("columns").begin_array();
    for (const ColumnId column : columns) json.string(view->column_name(column));
    json.end_array().key("attributes").begin_array();
    for (const std::string& attribute : view->attribute_names()) json.string(attribute);
    write_settings(view->settings(), view->units(), json.end_array().key("settings").begin_object());
    json.end_object();
  });
}

/// simdjson's document, at worst, for the body.
void reserve_for_json(const Request& request) { reserve(request, 11 * request.body.view().size()); }

Response configure_table(const Request& request) {
  reserve_for_json(request);
  const IfDestructive if_destructive = request.parameters.flag("dry_run")   ? IfDestructive::OnlyCount
                                       : request.parameters.flag("confirm") ? IfDestructive::Apply
                                                                            : IfDestructive::Refuse;
  Units units;
  const auto change = [&](TableSettings& settings) {
    units = change_settings(request.body.view(), limits_of(request), settings);
  };
  const TableName table = table_named(request.name, request);
  const uint64_t hidden = request.store.configure(table, change, if_destructive);
  if (if_destructive == IfDestructive::OnlyCount)
    return json_response([&](JsonWriter& json) { json.key("deleted").number(hidden); });
  if (!units.empty()) request.store.set_units(table, units, UnitSource::Setting);
  return describe_table(request);
}

Response fill_units(const Request& request) {
  reserve_for_json(request);
  request.store.set_units(table_named(request.parameters.one("table").value_or(kDefaultTable), request),
                          parse_units(request.body.view(), limits_of(request)), UnitSource::Sender);
  return no_content();
}

Response drop_table(const Request& request) {
  request.store.drop_table(table_named(request.name, request));
  return no_content();
}

Response set_attributes(const Request& request) {
  request.grant.require_id(request.name);
  reserve_for_json(request);
  request.store.set_attributes(table_named(request.parameters.one("table").value_or(kDefaultTable), request),
                               std::string(request.name),
                               parse_attribute_changes(request.body.view(), limits_of(request)));
  return no_content();
}

/// As with readings, one sensor that is not there costs no other its attributes.
Response label_each(const Request& request) {
  request.parameters.allow_only(std::array<std::string_view, 2>{"namespace", "table"});
  reserve(request, 40 * request.body.view().size());  // The document, and the edits.
  std::vector<AttributeEdit> edits = parse_attribute_edits(request.body.view(), limits_of(request));
  const TableName table = table_named(request.parameters.one("table").value_or(kDefaultTable), request);
  Report report;
  request.store.edit_attributes(table, [&](const TableView& view) {
    for (size_t item = 0; item < edits.size(); ++item) {
      std::vector<std::string>& sensors = edits[item].sensors;
      if (!view.sensors({.ids = sensors}).empty()) continue;
      report.refuse(item + 1, [&] {
        return fmt::format("table {} has no sensor {}", in_quotes(table.table), in_quotes(sensors[0]));
      });
      sensors.clear();
    }
    report.accepted = edits.size() - report.rejected;
    return std::move(edits);
  });
  if (report.rejected == 0) return no_content();
  const std::string message = fmt::format("{} of {} sensors were left out; {}", report.rejected,
                                          report.accepted + report.rejected, report.refusals.front().reason);
  return error_response(&request.route, 400, message, [&](JsonWriter& json) { write_report(report, json); });
}

Response label(const Request& request) {
  if (trimmed(request.body.view()).starts_with('[')) return label_each(request);
  reserve_for_json(request);
  label_sensors(request.store, query_of(request, from_url(request)),
                parse_attribute_changes(request.body.view(), limits_of(request)));
  return no_content();
}

Response move_to_new_name(const Request& request) {
  const uint64_t cells = rename_readings(request.store, query_of(request, from_url(request)));
  return json_response([&](JsonWriter& json) { json.key("moved").number(cells); });
}

}  // namespace

void add_catalog_routes(std::vector<Route>& table) {
  const std::vector<std::string_view> none;
  const std::vector<std::string_view> space{"namespace"};
  const std::vector<std::string_view> space_and_table{"namespace", "table"};
  const std::vector<std::string_view> configuring{"namespace", "confirm", "dry_run"};
  table.push_back({"GET", "/v1/namespaces", Need::Read, Lane::Query, list_namespaces, none});
  table.push_back({"PUT", "/v1/namespaces/{name}", Need::Write, Lane::Change, create_namespace, none});
  table.push_back({"DELETE", "/v1/namespaces/{name}", Need::Admin, Lane::Change, drop_namespace, none});
  table.push_back({"GET", "/v1/tables", Need::Read, Lane::Query, list_tables, space});
  table.push_back({"GET", "/v1/tables/{name}", Need::Read, Lane::Query, describe_table, space});
  table.push_back(taking_body({"PUT", "/v1/tables/{name}", Need::Admin, Lane::Change, configure_table, configuring}));
  table.push_back({"DELETE", "/v1/tables/{name}", Need::Admin, Lane::Change, drop_table, space});
  table.push_back(taking_body({"POST", "/v1/units", Need::Write, Lane::Change, fill_units, space_and_table}));
  table.push_back({"POST", "/v1/rename", Need::Admin, Lane::Change, move_to_new_name, names(Endpoint::Rename)});
  table.push_back(taking_body({"PUT", "/v1/sensors", Need::Write, Lane::Change, label, names(Endpoint::Label)}));
  table.push_back(taking_body({"PUT", "/v1/sensors/{id}", Need::Write, Lane::Change, set_attributes, space_and_table}));
}

}  // namespace weft
