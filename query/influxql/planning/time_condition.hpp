#pragma once

#include <vector>

#include "query/influxql/parsing/syntax.hpp"

namespace weft::influxql {

/// A WHERE clause, taken apart.
struct Condition {
  TimeRange times;
  std::vector<Expression> terms;  ///< On tags and fields. All must hold.
};

/// As in InfluxDB, a bound on `time` holds for the whole statement, even from inside an OR. Throws Fault::Invalid.
Condition split_condition(const Statement& statement, Time now);

/// The time, or the length of time, that a constant such as `now() - 1h` or `'2024-06-01'` stands for.
Time constant_time(const Expression& expression, Time now, const cctz::time_zone& zone);

/// Whether `expression` is the name `time`.
bool is_time(const Expression& expression);

}  // namespace weft::influxql
