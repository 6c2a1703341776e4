#pragma once

#include <memory>

#include "query/influxql/planning/database.hpp"
#include "query/influxql/rows/results.hpp"

namespace weft::influxql {

/// Runs a SELECT on snapshots of its measurements, reading no further than the results are read.
std::unique_ptr<Results> run_select(const Statement& statement, const Database& database);

/// Runs a SHOW statement, whose result is listed in full first.
std::unique_ptr<Results> run_show(const Statement& statement, const Database& database);

}  // namespace weft::influxql
