#include "query/influxql/series/groups.hpp"

#include <algorithm>

#include "query/pipeline/grouping.hpp"

namespace weft::influxql {

Groups::Groups(const SeriesSource& source, const SelectPlan& plan, std::vector<std::string> tag_keys, size_t grouped,
               const Resources& resources)
    : source_(source),
      sensors_(source, plan.condition.terms, std::move(tag_keys), resources),
      group_of_(sensors_.ids().size()) {
  const auto precedes = [&](uint32_t left, uint32_t right) {
    for (size_t key = 0; key < grouped; ++key) {
      if (const int order = sensors_.tag(left, key).compare(sensors_.tag(right, key))) return order < 0;
    }
    return false;
  };
  const auto grouping = group_sensors(group_of_.size(), [](uint32_t sensor) { return sensor; }, precedes);
  members_.resize(grouping.keys.size());
  for (uint32_t sensor = 0; sensor < group_of_.size(); ++sensor) members_[grouping.group_of[sensor]].push_back(sensor);
  if (plan.series.limit != 0 || plan.series.offset != 0) keep_page(plan, resources);
  if (plan.descending) std::ranges::reverse(members_);
  for (uint32_t group = 0; group < size(); ++group) {
    for (const uint32_t sensor : members_[group]) group_of_[sensor] = group;
  }
}

bool Groups::has_readings(size_t group, TimeRange times, const std::stop_token& stop) const {
  return std::ranges::any_of(members_[group],
                             [&](uint32_t place) { return source_.has_readings(sensors_.ids()[place], times, stop); });
}

/// InfluxDB counts the series that its week-long shards hold, whether or not they give a row. So a series that was
/// retired long ago takes no place on the page.
void Groups::keep_page(const SelectPlan& plan, const Resources& resources) {
  const Buckets weeks = Buckets::of_days(7, cctz::utc_time_zone());
  const TimeRange asked = plan.times_within({}, resources.now);
  const TimeRange times{weeks.of(asked.first).first, weeks.of(asked.last).last};
  std::vector<std::vector<uint32_t>> page;
  for (uint64_t group = 0, place = 0; group < size() && !plan.series.ends_before(place); ++group) {
    if (has_readings(group, times, resources.stop) && plan.series.holds(place++)) page.push_back(members_[group]);
  }
  members_ = std::move(page);
}

}  // namespace weft::influxql
