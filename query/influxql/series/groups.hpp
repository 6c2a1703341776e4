#pragma once

#include <span>
#include <vector>

#include "query/influxql/planning/select_plan.hpp"
#include "query/influxql/series/matching_sensors.hpp"

namespace weft::influxql {

/// The series that a SELECT makes of one source, numbered in the order of the answer, and the sensors of each.
class Groups {
 public:
  /// It groups by the first `grouped` of `tag_keys`, which become the keys of `sensors()`.
  Groups(const SeriesSource& source, const SelectPlan& plan, std::vector<std::string> tag_keys, size_t grouped,
         const Resources& resources);

  [[nodiscard]] const MatchingSensors& sensors() const { return sensors_; }
  [[nodiscard]] size_t size() const { return members_.size(); }
  /// Places in `sensors()`, ascending. Never none.
  [[nodiscard]] std::span<const uint32_t> members(size_t group) const { return members_[group]; }
  /// For a sensor that is a member of one.
  [[nodiscard]] uint32_t group_of(uint32_t sensor) const { return group_of_[sensor]; }
  [[nodiscard]] std::string_view tag(size_t group, size_t key) const { return sensors_.tag(members_[group][0], key); }
  [[nodiscard]] bool has_readings(size_t group, TimeRange times, const std::stop_token& stop) const;

 private:
  void keep_page(const SelectPlan& plan, const Resources& resources);

  const SeriesSource& source_;
  MatchingSensors sensors_;
  std::vector<std::vector<uint32_t>> members_;
  std::vector<uint32_t> group_of_;
};

}  // namespace weft::influxql
