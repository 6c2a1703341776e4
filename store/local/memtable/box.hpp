#pragma once

#include "store/table_view.hpp"

namespace weft {

/// Positions in a selection's list of sensors, or of columns.
using PositionRange = Interval<struct PositionAxis>;
/// Along whichever axis a box is being cut.
using CutRange = Interval<struct CutAxis>;

/// A rectangle of sensors and times.
struct Box {
  PositionRange sensors;
  TimeRange times;

  [[nodiscard]] CutRange along(KeyOrder axis) const {
    return axis == KeyOrder::BySensor ? CutRange{sensors.first, sensors.last} : CutRange{times.first, times.last};
  }
  /// The box that holds all of `range` along `axis`, and everything along the other.
  static Box across(KeyOrder axis, CutRange range) {
    return axis == KeyOrder::BySensor ? Box{{range.first, range.last}, {}} : Box{{}, {range.first, range.last}};
  }
  [[nodiscard]] bool is_one_row() const { return sensors.first == sensors.last && times.first == times.last; }
  [[nodiscard]] Box intersection(const Box& other) const {
    return {sensors.intersection(other.sensors), times.intersection(other.times)};
  }
  [[nodiscard]] bool empty() const { return sensors.empty() || times.empty(); }
  /// The share of this that lies in `other`.
  [[nodiscard]] double share_in(const Box& other) const {
    return sensors.share_in(other.sensors) * times.share_in(other.times);
  }
};

}  // namespace weft
