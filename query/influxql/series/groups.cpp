#include "query/influxql/series/groups.hpp"

#include <algorithm>
#include <numeric>

namespace weft::influxql {
namespace {

std::vector<std::string> joined(std::vector<std::string> first, std::span<const std::string> second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

}  // namespace

Groups::Groups(const Measurement& measurement, const SelectPlan& plan, std::span<const std::string> shown_tags,
               const Resources& resources)
    : measurement_(measurement),
      sensors_(measurement, plan.condition.terms, joined(plan.grouping, shown_tags), resources),
      sorted_(sensors_.ids().size()) {
  const auto precedes = [&](uint32_t left, uint32_t right) {
    for (size_t key = 0; key < plan.grouping.size(); ++key) {
      if (const int order = sensors_.tag(left, key).compare(sensors_.tag(right, key))) return order < 0;
    }
    return false;
  };
  std::iota(sorted_.begin(), sorted_.end(), 0);
  std::ranges::stable_sort(sorted_, precedes);
  for (auto first = sorted_.begin(); first != sorted_.end();) {
    const auto end = std::find_if(first + 1, sorted_.end(), [&](uint32_t sensor) { return precedes(*first, sensor); });
    members_.emplace_back(first, end);
    first = end;
  }
  if (plan.series.limit != 0 || plan.series.offset != 0) keep_page(plan, resources);
  if (plan.descending) std::ranges::reverse(members_);
}

/// InfluxDB counts the series that its week-long shards hold, whether or not they give a row. So a series that was
/// retired long ago takes no place on the page.
void Groups::keep_page(const SelectPlan& plan, const Resources& resources) {
  const Buckets weeks = Buckets::of_days(7, cctz::utc_time_zone());
  const TimeRange times{weeks.of(plan.condition.times.first).first, weeks.of(plan.condition.times.last).last};
  const TableView& view = *measurement_.stored();
  const auto has_readings = [&](uint32_t place) {
    const std::vector<SensorId> sensor{sensors_.ids()[place]};
    return !view.edge({.selection = {sensor, view.columns_of(sensor), times}, .stop = resources.stop}).empty();
  };
  std::vector<std::span<const uint32_t>> page;
  uint64_t place = 0;
  for (const auto& members : members_) {
    if (plan.series.ends_before(place)) break;
    if (std::ranges::any_of(members, has_readings) && plan.series.holds(place++)) page.push_back(members);
  }
  members_ = std::move(page);
}

}  // namespace weft::influxql
