#pragma once

#include <functional>
#include <span>
#include <vector>

#include "query/influxql/points/points.hpp"
#include "query/influxql/series/matching_sensors.hpp"
#include "query/pipeline/rank_states.hpp"

namespace weft::influxql {

/// For a function that makes one value of a bucket. Where the pipeline has it too, it is the pipeline's own.
Aggregate aggregate_for(const Step& step);

/// A selector, or `distinct`, where more is wanted than one value: several readings, their times, or their rows.
/// Its aggregate keeps the readings here, and gives only their place.
class Picks {
 public:
  /// Adds, as `row`, the cells that a reading's sensor and time have in the fields that are shown beside it.
  using AddRow = std::function<void(uint32_t sensor, Time time, std::span<Column> fields, uint32_t row)>;

  /// No two picks of a bucket agree in the `distinct_tags`, which are keys of the matching sensors.
  Picks(const Step& step, const SelectPlan& plan, std::vector<size_t> distinct_tags);

  [[nodiscard]] Aggregate aggregate();
  /// Turns all that the aggregate gave since the last call into a row for each pick: its value, and the fields beside.
  /// `places` has, for each sensor that the aggregate saw, its place in `sensors`.
  Chunk rows_of(const Chunk& buckets, const MatchingSensors& sensors, std::span<const uint32_t> places,
                size_t fields_beside, const AddRow& add_row);

 private:
  template <typename State, typename List = decltype(&State::picks)>
  Aggregate listing(Aggregate::Input input = Aggregate::Input::Cells, List list = &State::picks);
  template <bool kGreatest>
  Aggregate best();

  const Step& step_;
  bool descending_;
  bool own_times_;  ///< Whether a row has its reading's time, and not its bucket's.
  std::vector<size_t> distinct_tags_;
  Points picked_;
  std::vector<uint32_t> picked_sensors_;
};

}  // namespace weft::influxql
