#pragma once

#include <optional>
#include <stop_token>
#include <vector>

#include "query/influxql/parsing/syntax.hpp"
#include "store/table_view.hpp"

namespace weft::influxql {

/// What a statement reads under one measurement's name: a stored table, or subqueries, whose series stand for sensors.
class SeriesSource {
 public:
  virtual ~SeriesSource() = default;

  /// The column that a name stands for. If there is none, it is a tag's name.
  [[nodiscard]] virtual std::optional<ColumnId> column(std::string_view name, Role role) const = 0;
  /// Whether `sensors` may be asked for attributes, which it takes as a `SensorSelector` does.
  [[nodiscard]] virtual bool has_index() const = 0;
  [[nodiscard]] virtual std::vector<SensorId> sensors(std::vector<Attribute> attributes) const = 0;
  [[nodiscard]] virtual std::vector<Attribute> tags(SensorId sensor) const = 0;
  [[nodiscard]] virtual bool has_readings(SensorId sensor, TimeRange times, const std::stop_token& stop) const = 0;
};

}  // namespace weft::influxql
