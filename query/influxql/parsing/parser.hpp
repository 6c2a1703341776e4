#pragma once

#include <string_view>
#include <vector>

#include "query/influxql/parsing/bindings.hpp"
#include "query/influxql/parsing/syntax.hpp"

namespace weft::influxql {

/// Reads statements joined by semicolons. Throws Fault::Invalid, naming the place and what was expected there, or the
/// part of InfluxQL that is not supported.
std::vector<Statement> parse_statements(std::string_view text, const Bindings& bindings = {});

}  // namespace weft::influxql
