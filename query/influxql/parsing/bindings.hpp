#pragma once

#include <map>
#include <string>
#include <string_view>

#include "query/influxql/parsing/syntax.hpp"

namespace weft::influxql {

/// The literal that each `$name` in a query stands for.
using Bindings = std::map<std::string, Expression, std::less<>>;

/// Reads the `params` parameter: a JSON object of strings, numbers and bools. Throws Fault::Invalid.
Bindings parse_bindings(std::string_view json, const Charge& charge = free_of_charge);

}  // namespace weft::influxql
