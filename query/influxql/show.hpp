#pragma once

#include <memory>

#include "query/influxql/planning/database.hpp"
#include "query/influxql/results.hpp"

namespace weft::influxql {

/// Runs a SHOW statement. These read the catalog, so a bound on time is accepted and has no effect.
std::unique_ptr<Results> run_show(const Statement& statement, const Database& database);

}  // namespace weft::influxql
