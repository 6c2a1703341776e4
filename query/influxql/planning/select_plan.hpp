#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "query/influxql/parsing/charge.hpp"
#include "query/influxql/planning/functions.hpp"
#include "query/influxql/planning/measurement.hpp"
#include "query/influxql/planning/time_condition.hpp"
#include "store/model/buckets.hpp"

namespace weft::influxql {

/// A field or tag, and the functions that are applied to it, innermost first. Only the first can be no transformation.
struct Input {
  std::string name;
  Role role = Role::Any;
  std::vector<Step> steps;

  bool operator==(const Input&) const = default;
};

/// GROUP BY time().
struct Interval {
  Duration width;
  Buckets buckets;
};

/// A SELECT statement that has been checked, and is the same for each of its measurements.
struct SelectPlan {
  std::vector<std::string> columns;   ///< Their names, the time's first.
  std::vector<Expression> formulas;   ///< Of `inputs`, for each column after the time.
  std::vector<Input> inputs;          ///< No two are the same.
  size_t calls = 0;                   ///< How many of the inputs have steps.
  bool transforms = false;            ///< Whether any has a transformation.
  std::vector<std::string> grouping;  ///< Tags, sorted.
  std::optional<Interval> interval;
  Condition condition;
  Filling fill;
  bool descending = false;
  Page rows;
  Page series;
};

/// Throws Fault::Invalid for what InfluxQL forbids, or Weft does not support. `charge` is told of what wildcards add.
SelectPlan plan_select(const Statement& statement, std::span<const Measurement> measurements,
                       const Resources& resources, const Charge& charge = free_of_charge);

}  // namespace weft::influxql
