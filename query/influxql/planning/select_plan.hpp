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
  bool is_inherited = false;  ///< From the statement outside.
};

/// A SELECT statement that has been checked, and is the same for each of its measurements.
struct SelectPlan {
  std::vector<Measurement> measurements;
  std::vector<SelectPlan> subqueries;
  std::vector<std::string> names;     ///< Sorted: of each measurement, or once each of those that the subqueries have.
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
  TimeRange readable;  ///< A subquery sees no reading outside what the outermost statement reads.

  /// The times that it reads, when the statement outside asks for `outer`.
  [[nodiscard]] TimeRange times_within(TimeRange outer, Time now) const {
    const TimeRange times = condition.times.intersection(outer);
    return interval && times.last == kMaxTime ? TimeRange{times.first, now} : times;
  }
  /// Earlier in its own direction of time. Without an interval, there are no buckets to add.
  [[nodiscard]] TimeRange begun_earlier(TimeRange times, int64_t buckets) const;
};

struct PlanContext {
  Resources resources;
  Charge charge = free_of_charge;  ///< Told of what wildcards add.
  std::function<std::vector<Measurement>(const Statement&)> measurements_of;
};

/// Throws Fault::Invalid for what InfluxQL forbids, or Weft does not support. A subquery has an `outer` plan.
SelectPlan plan_select(const Statement& statement, const PlanContext& context, const SelectPlan* outer = nullptr);

}  // namespace weft::influxql
