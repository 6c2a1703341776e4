#pragma once

#include <string>
#include <vector>

#include "query/influxql/planning/measurement.hpp"
#include "store/store.hpp"

namespace weft::influxql {

/// What a statement runs against: a namespace, and those of its retention policies.
struct Database {
  Store* store = nullptr;
  std::string name;
  std::string policy;  ///< For measurements that name none. Empty for the default.
  Resources resources;
};

/// Those besides the default, sorted.
std::vector<std::string> policies_of(const Database& database);

/// Throws Fault::NotFound unless the database exists. The default one always does.
void require_database(const Database& database);

/// Where to look for a measurement for which no policy is named.
enum class UnnamedPolicy { Default, All };

/// The measurements that the statement names, or if it names none all, sorted by name: one for each policy that is
/// asked for and has it. A policy that has no namespace of its own is read from the database's. If there are
/// none, it calls `require_database`.
std::vector<Measurement> measurements_of(Database database, const Statement& statement, UnnamedPolicy unnamed);

}  // namespace weft::influxql
