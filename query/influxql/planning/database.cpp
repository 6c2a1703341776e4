#include "query/influxql/planning/database.hpp"

#include <algorithm>
#include <set>

#include "store/model/if_found.hpp"
#include "store/model/policy_names.hpp"

namespace weft::influxql {
namespace {

std::vector<std::string> namespaces_for(const Database& database, std::string_view policy, UnnamedPolicy unnamed) {
  if (policy.empty()) policy = database.policy;
  const std::string own = namespace_of_policy(database.name, policy);
  if (own != database.name)
    return {std::ranges::binary_search(database.store->namespaces(), own) ? own : database.name};
  if (!policy.empty() || unnamed == UnnamedPolicy::Default) return {database.name};
  std::vector<std::string> spaces = database.store->namespaces();
  std::erase_if(spaces, [&](const auto& space) { return space != database.name && !policy_of(space, database.name); });
  // With none, the store still has to say whether the token may ask.
  return spaces.empty() ? std::vector{database.name} : spaces;
}

}  // namespace

std::vector<std::string> policies_of(const Database& database) {
  std::vector<std::string> policies;
  for (const std::string& space : database.store->namespaces()) {
    const auto policy = policy_of(space, database.name);
    if (policy && namespace_of_policy(database.name, *policy) == space) policies.emplace_back(*policy);
  }
  return policies;
}

void require_database(const Database& database) {
  if (!policies_of(database).empty()) return;
  if (!if_found([&] { return database.store->tables(database.name); }) && database.name != kDefaultNamespace) {
    fail(Fault::NotFound, "database not found: {}", in_quotes(database.name));
  }
}

std::vector<Measurement> measurements_of(Database database, const Statement& statement, UnnamedPolicy unnamed) {
  if (!statement.database.empty()) database.name = statement.database;
  std::map<std::string_view, std::vector<NameChoice>> by_policy;
  for (const NameChoice& choice : statement.measurements) by_policy[choice.policy].push_back(choice);
  if (by_policy.empty()) by_policy[""] = {};

  std::set<std::pair<std::string, std::string>> tables;  // Each name with its namespace.
  for (const auto& entry : by_policy) {
    const std::vector<NameChoice>& choices = entry.second;
    const auto is_name = [](const NameChoice& choice) { return !choice.pattern; };
    for (const std::string& space : namespaces_for(database, entry.first, unnamed)) {
      if (!choices.empty() && std::ranges::all_of(choices, is_name)) {
        for (const NameChoice& choice : choices) tables.emplace(choice.name, space);
        continue;
      }
      if_found([&] {
        for (const TableSummary& table : database.store->tables(space)) {
          if (choices.empty() || any_covers(choices, table.name.table)) tables.emplace(table.name.table, space);
        }
      });
    }
  }
  std::vector<Measurement> measurements;
  for (const auto& table : tables) {
    if_found([&] {
      measurements.emplace_back(table.first, database.store->read({table.second, table.first}), statement,
                                database.resources);
    });
  }
  // Grafana's health check must pass before the first reading has made the namespace.
  if (measurements.empty() && statement.kind != Statement::Kind::ShowMeasurements) require_database(database);
  return measurements;
}

}  // namespace weft::influxql
