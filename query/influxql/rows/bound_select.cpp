#include "query/influxql/rows/bound_select.hpp"

#include "query/pipeline/place_in.hpp"

namespace weft::influxql {

BoundSelect::BoundSelect(const SelectPlan& plan, size_t name, std::vector<std::string> outer_tags,
                         const Resources& resources)
    : plan_(plan), resources_(resources), grouping_(std::move(outer_tags)) {
  for (const std::string& key : plan.grouping) place_in(grouping_, key);
  std::vector<std::string> keys = grouping_;
  for (const Input& input : plan.inputs) {
    InputPlace& place = places_.emplace_back();
    if (input.steps.empty()) continue;
    for (const std::string& key : input.steps[0].tags) place.distinct_tags.push_back(place_in(keys, key));
  }
  if (plan.subqueries.empty()) measurement_ = &plan.measurements[name];
  if (!plan.subqueries.empty()) subqueries_ = std::make_unique<Subqueries>(plan, plan.names[name], keys, resources);
  const SeriesSource& source = subqueries_ ? static_cast<const SeriesSource&>(*subqueries_) : *measurement_;
  for (size_t slot = 0; slot < plan.inputs.size(); ++slot) {
    const Input& input = plan.inputs[slot];
    // Unlike a measurement, a subquery gives rows to a statement that selects only its tags.
    places_[slot].column = source.column(input.name, subqueries_ && plan.calls == 0 ? Role::Field : input.role);
    const bool may_be_tag = !is_field(input.role) && (!subqueries_ || source.column(input.name, Role::Field));
    if (!places_[slot].column && may_be_tag) places_[slot].tag = place_in(keys, input.name);
    for (const size_t key : places_[slot].distinct_tags) {
      if (subqueries_ || !source.column(keys[key], Role::Field)) continue;
      fail(Fault::Invalid, "top() and bottom() take tags before their count; a field there is not supported");
    }
  }
  groups_.emplace(source, plan, std::move(keys), grouping_.size(), resources);
}

std::unique_ptr<SelectRows> BoundSelect::rows(TimeRange within, bool is_aggregated) const {
  const size_t cells = resources_.stage_bytes() / 256;
  const StepContext context{plan_,
                            resources_,
                            plan_.times_within(within, resources_.now),
                            groups_->size(),
                            std::clamp<size_t>(cells / (plan_.inputs.size() + plan_.columns.size()), 1, 2048),
                            is_aggregated};
  return std::make_unique<SelectRows>(places_, *groups_, context, [&](const FeedRequest& request) {
    return subqueries_ ? subquery_reader(*subqueries_, *groups_, request, context)
                       : stored_reader(*measurement_, *groups_, request, context);
  });
}

Subqueries::Subqueries(const SelectPlan& outer, std::string_view name, const std::vector<std::string>& outer_tags,
                       const Resources& resources) {
  for (const SelectPlan& plan : outer.subqueries) {
    for (size_t place = 0; place < plan.names.size(); ++place) {
      if (plan.names[place] == name) selects_.emplace_back(plan, place, outer_tags, resources);
    }
  }
  for (size_t select = 0; select < selects_.size(); ++select) {
    const auto place_of = [&](std::string_view each) -> Place& {
      const auto [entry, is_new] = ids_.try_emplace(each, static_cast<ColumnId>(ids_.size()));
      if (is_new) places_.emplace_back(selects_.size());
      return places_[number_of(entry->second)][select];
    };
    const BoundSelect& bound = selects_[select];
    const std::vector<std::string>& columns = bound.plan().columns;
    for (size_t column = columns.size() - 1; column > 0; --column) place_of(columns[column]).column = column - 1;
    for (size_t key = 0; key < bound.grouping().size(); ++key) place_of(bound.grouping()[key]).tag = key;
    for (size_t group = 0; group < bound.groups().size(); ++group) series_.push_back({select, group});
  }
}

std::optional<ColumnId> Subqueries::column(std::string_view name, Role role) const {
  const auto id = ids_.find(name);
  if (id == ids_.end()) return std::nullopt;
  const auto is_column = [&](const Place& place) { return place.column && !(place.tag && role == Role::Tag); };
  if (is_field(role) || std::ranges::any_of(places_[number_of(id->second)], is_column)) return id->second;
  return std::nullopt;
}

std::vector<SensorId> Subqueries::sensors(std::vector<Attribute> /*attributes*/) const {
  std::vector<SensorId> ids(series_.size());
  for (size_t number = 0; number < ids.size(); ++number) ids[number] = static_cast<SensorId>(number);
  return ids;
}

std::vector<Attribute> Subqueries::tags(SensorId sensor) const {
  const BoundSelect& select = selects_[series(sensor).select];
  std::vector<Attribute> tags;
  for (const std::string& key : select.grouping()) {
    tags.push_back({key, std::string(select.groups().tag(series(sensor).group, tags.size()))});
  }
  return tags;
}

bool Subqueries::has_readings(SensorId sensor, TimeRange times, const std::stop_token& stop) const {
  return selects_[series(sensor).select].groups().has_readings(series(sensor).group, times, stop);
}

Column Subqueries::cells(Series series, const Rows& rows, ColumnId column) const {
  const Place& place = places_[number_of(column)][series.select];
  if (place.column) return *rows.columns[*place.column];
  Column cells;
  if (!place.tag) return cells;
  const Groups& groups = selects_[series.select].groups();
  groups.sensors().add_tags(*place.tag, std::vector(rows.size, groups.members(series.group)[0]), cells,
                            MatchingSensors::Missing::Empty);
  return cells;
}

}  // namespace weft::influxql
