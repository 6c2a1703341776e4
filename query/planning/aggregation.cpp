#include "query/planning/aggregation.hpp"

#include <algorithm>
#include <array>

#include "query/pipeline/grouping.hpp"
#include "query/planning/ranking.hpp"
#include "store/model/line_escapes.hpp"
#include "store/model/positions.hpp"

namespace weft {
namespace {

void refuse_repeats(std::string_view parameter, std::vector<std::string> values) {
  std::ranges::sort(values);
  const auto repeated = std::ranges::adjacent_find(values);
  if (repeated != values.end()) fail(Fault::Invalid, "{}={} is given twice", parameter, *repeated);
}

void check_parts_go_together(const Query& query) {
  if (query.combine && !query.by) {
    fail(Fault::Invalid, "combine= makes one value of a group's sensors; add by=none for all, or by= an attribute");
  }
  if (query.is_aggregated()) return;
  if (query.by) fail(Fault::Invalid, "by= says what to aggregate together; add agg= or every=");
  if (query.ranking) {
    fail(Fault::Invalid, "{}= ranks by an aggregate; add agg=, such as agg=last or agg=increase",
         query.ranking->greatest ? "top" : "bottom");
  }
  if (query.fill.kind != Fill::Kind::None && query.shape != Shape::Wide) {
    fail(Fault::Invalid, "fill= is for empty buckets and for holes in a wide result; add every={}",
         query.for_writing_back ? ", as line protocol is never wide" : " or shape=wide");
  }
}

/// A fill makes rows out of nothing, but not for sensors that measure something else altogether.
void drop_unrelated_sensors(TablePlan& table) {
  const Positions<ColumnId> shown(std::span(table.plan.selection.columns).first(table.plan.shown_columns));
  std::erase_if(table.plan.selection.sensors, [&](SensorId sensor) {
    return std::ranges::none_of(table.view->columns_of({&sensor, 1}),
                                [&](ColumnId column) { return shown.of(column) != kNoPosition; });
  });
}

/// Returns the outputs' names.
std::vector<std::string> add_outputs(const std::vector<std::string>& names, const Resources& resources,
                                     TablePlan& table) {
  std::vector<Aggregate> aggregates(names.size());
  std::ranges::transform(names, aggregates.begin(), aggregate_named);
  refuse_repeats("agg", names);
  check_width(table.plan.shown_columns * names.size(), resources);
  std::vector<std::string> outputs;
  for (uint32_t column = 0; column < table.plan.shown_columns; ++column) {
    for (size_t each = 0; each < names.size(); ++each) {
      table.plan.aggregation->outputs.push_back({column, aggregates[each]});
      std::string& output = outputs.emplace_back(table.column_name(column));
      if (names.size() > 1) output.append(".").append(names[each]);
    }
  }
  return outputs;
}

/// One attribute gives its value, and several are written as in an id. Those that the sensor lacks are left out.
std::string group_name(const std::vector<Attribute>& attributes, const std::vector<std::string>& by) {
  std::string name;
  for (const Attribute& attribute : attributes) {
    if (std::ranges::find(by, attribute.name) == by.end()) continue;
    if (by.size() == 1) return attribute.value;
    if (!name.empty()) name += ',';
    append_line_tag(name, attribute);
  }
  return name;
}

void add_groups(const std::vector<std::string>& by, TablePlan& table) {
  refuse_repeats("by", by);
  for (const std::string& attribute : by) check_attribute(std::array{table.view.get()}, "by", attribute);
  const std::vector<SensorId>& sensors = table.plan.selection.sensors;
  auto [names, group_of] = group_sensors(sensors.size(), [&](uint32_t sensor) {
    return by.empty() ? std::string() : group_name(table.view->attributes(sensors[sensor]), by);
  });
  table.plan.aggregation->groups = std::move(group_of);
  table.name_groups(std::move(names));
}

void add_combinations(Combination combination, Aggregation& aggregation) {
  const Aggregate plain = aggregate_named(kCombinationNames.at(static_cast<size_t>(combination)));
  const Aggregate of_angles = combination == Combination::Mean ? aggregate_named("circmean") : plain;
  for (const Output& output : aggregation.outputs) {
    aggregation.combinations.push_back(output.aggregate.is_angle ? of_angles : plain);
  }
}

}  // namespace

std::vector<std::string> plan_aggregation(const Query& query, const Resources& resources, TablePlan& table) {
  check_parts_go_together(query);
  Plan& plan = table.plan;
  plan.fill = query.fill;
  if (plan.fill.kind != Fill::Kind::None && query.selectors.sensors.ids.empty()) drop_unrelated_sensors(table);
  if (!query.is_aggregated()) {
    if (plan.fill.kind == Fill::Kind::Null) plan.fill = {};
    return table.column_names();
  }
  plan.aggregation.emplace(Aggregation{query.every.value_or(Buckets::single(plan.selection.times))});
  std::vector<std::string> names =
      add_outputs(query.aggregates.empty() ? std::vector<std::string>{"mean"} : query.aggregates, resources, table);
  if (query.by) add_groups(*query.by, table);
  if (query.combine) add_combinations(*query.combine, *plan.aggregation);
  if (query.ranking) keep_ranked_groups(query, resources, table);
  return names;
}

}  // namespace weft
