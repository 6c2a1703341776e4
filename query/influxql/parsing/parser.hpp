#pragma once

#include <functional>
#include <string_view>
#include <vector>

#include "query/influxql/parsing/bindings.hpp"
#include "query/influxql/parsing/charge.hpp"
#include "query/influxql/parsing/syntax.hpp"

namespace weft::influxql {

struct ParseChecks {
  /// Called at the first word of each SELECT or SHOW. It throws to refuse the query.
  std::function<void()> before_reading = [] {};
  Charge charge = free_of_charge;
};

/// Reads statements joined by semicolons. Throws Fault::Invalid, naming the place and what was expected there, or the
/// part of InfluxQL that is not supported.
std::vector<Statement> parse_statements(std::string_view text, const Bindings& bindings = {},
                                        const ParseChecks& checks = {});

}  // namespace weft::influxql
