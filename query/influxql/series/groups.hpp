#pragma once

#include <span>
#include <vector>

#include "query/influxql/planning/select_plan.hpp"
#include "query/influxql/series/matching_sensors.hpp"

namespace weft::influxql {

/// The series that a SELECT makes of one measurement, numbered in the order of the answer, and the sensors of each.
class Groups {
 public:
  /// `shown_tags` follow the plan's grouping among the keys of `sensors()`. `measurement` must outlive it.
  Groups(const Measurement& measurement, const SelectPlan& plan, std::span<const std::string> shown_tags,
         const Resources& resources);

  [[nodiscard]] const Measurement& measurement() const { return measurement_; }
  [[nodiscard]] const MatchingSensors& sensors() const { return sensors_; }
  [[nodiscard]] size_t size() const { return members_.size(); }
  /// Places in `sensors()`, ascending. Never none.
  [[nodiscard]] std::span<const uint32_t> members(size_t group) const { return members_[group]; }

 private:
  void keep_page(const SelectPlan& plan, const Resources& resources);

  const Measurement& measurement_;
  MatchingSensors sensors_;
  std::vector<uint32_t> sorted_;
  std::vector<std::span<const uint32_t>> members_;  ///< Parts of `sorted_`.
};

}  // namespace weft::influxql
