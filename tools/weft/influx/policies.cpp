#include "tools/weft/influx/policies.hpp"

#include <algorithm>
#include <utility>

#include "ingest/text/text.hpp"
#include "store/model/error.hpp"
#include "store/model/policy_names.hpp"
#include "store/model/time_reading.hpp"

namespace weft {
namespace {

/// InfluxDB's record of its own running.
constexpr std::string_view kInternalDatabase = "_internal";
/// InfluxQL takes no bounds beyond these.
constexpr TimeRange kAllOfTime{INT64_MIN + 2, INT64_MAX - 1};

using ShownRow = std::map<std::string_view, Value>;

/// Calls `receive` with the measurement and each row of a SHOW statement.
void show(InfluxClient& influx, std::string_view database, std::string statement,
          const std::function<void(std::string_view, ShownRow&)>& receive) {
  influx.query(database, std::move(statement), [&](InfluxRows& rows) {
    for (uint32_t i = 0; i < rows.size; ++i) {
      ShownRow row;
      for (uint32_t cell = 0, cells = rows.values->array(); cell < cells; ++cell) {
        row[cell < rows.columns.size() ? rows.columns[cell] : ""] = rows.values->value();
      }
      receive(rows.measurement, row);
    }
  });
}

std::vector<std::string> chosen_databases(InfluxClient& influx, const std::vector<std::string>& wanted) {
  std::vector<std::string> all;
  show(influx, "", "SHOW DATABASES", [&](auto, ShownRow& row) { all.emplace_back(row["name"].text); });
  for (const std::string& name : wanted) {
    if (std::ranges::count(all, name) > 0) continue;
    fail(Fault::NotFound, "InfluxDB has no database {}{}", Quoted{name},
         suggestion(name, std::vector<std::string_view>(all.begin(), all.end())));
  }
  std::erase_if(all, [&](const std::string& name) {
    return wanted.empty() ? name == kInternalDatabase : std::ranges::count(wanted, name) == 0;
  });
  return all;
}

using PolicyName = std::pair<std::string, std::string>;

std::map<PolicyName, std::set<Time>> shard_group_starts(InfluxClient& influx) {
  std::map<PolicyName, std::set<Time>> starts;
  show(influx, "", "SHOW SHARD GROUPS", [&](auto, ShownRow& row) {
    starts[PolicyName(row["database"].text, row["retention_policy"].text)].insert(
        read_time(row["start_time"].text, {}).time);
  });
  return starts;
}

std::vector<TimeRange> windows_from(const std::set<Time>& starts) {
  std::vector<TimeRange> windows;
  for (const Time start : starts) {
    if (!windows.empty()) windows.back().last = start - 1;
    windows.push_back({windows.empty() ? kAllOfTime.first : start, kAllOfTime.last});
  }
  return windows;
}

void find_measurements(InfluxClient& influx, InfluxPolicy& policy) {
  show(
      influx, policy.database, fmt::format("SHOW FIELD KEYS FROM {}./.*/", quoted_identifier(policy.name)),
      [&](std::string_view measurement, ShownRow& row) {
        policy.measurements[std::string(measurement)][std::string(row["fieldKey"].text)].emplace(row["fieldType"].text);
      });
}

void refuse_shared_namespaces(const std::vector<InfluxPolicy>& policies) {
  std::map<std::string_view, const InfluxPolicy*> owners;
  for (const InfluxPolicy& policy : policies) {
    const InfluxPolicy& owner = *owners.emplace(policy.space, &policy).first->second;
    if (&owner == &policy) continue;
    fail(Fault::Invalid,
         "both {}.{} and {}.{} would go to the namespace {}; copy one at a time with --database and --policy, each to "
         "its own --namespace",
         Quoted{owner.database}, Quoted{owner.name}, Quoted{policy.database}, Quoted{policy.name},
         Quoted{policy.space});
  }
}

}  // namespace

std::vector<InfluxPolicy> policies_to_copy(InfluxClient& influx, const Parameters& arguments) {
  const auto wanted = arguments.one("policy");
  const auto space = arguments.one("namespace");
  std::vector<InfluxPolicy> policies;
  for (const std::string& database : chosen_databases(influx, arguments.all("database"))) {
    show(influx, database, "SHOW RETENTION POLICIES", [&](auto, ShownRow& row) {
      const std::string name(row["name"].text);
      if (wanted && name != wanted) return;
      policies.push_back(
          {.database = database,
           .name = name,
           .space = wanted && space ? std::string(*space) : namespace_of_policy(space.value_or(database), name),
           .is_default = row["default"].bits != 0,
           .expires = row["duration"].text != "0s"});
    });
  }
  if (wanted && policies.empty()) fail(Fault::NotFound, "InfluxDB has no retention policy {}", Quoted{*wanted});
  auto starts = shard_group_starts(influx);
  for (InfluxPolicy& policy : policies) {
    policy.windows = windows_from(starts[{policy.database, policy.name}]);
    if (!policy.windows.empty()) find_measurements(influx, policy);
  }
  std::erase_if(policies, [](const InfluxPolicy& policy) { return policy.measurements.empty(); });
  refuse_shared_namespaces(policies);
  return policies;
}

}  // namespace weft
