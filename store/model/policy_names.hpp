#pragma once

#include <optional>
#include <string>
#include <string_view>

// A retention policy of an InfluxDB database is the namespace `DATABASE/POLICY`. The default one is the database's own.

namespace weft {

constexpr std::string_view kDefaultPolicy = "autogen";

inline std::string namespace_of_policy(std::string_view database, std::string_view policy) {
  std::string space(database);
  if (!policy.empty() && policy != kDefaultPolicy && policy != "default") space.append("/").append(policy);
  return space;
}

/// All of `space`, if it is no policy.
inline std::string_view database_of(std::string_view space) { return space.substr(0, space.find('/')); }

/// Nothing unless `space` is `DATABASE/POLICY`.
inline std::optional<std::string_view> policy_of(std::string_view space, std::string_view database) {
  if (!space.starts_with(database) || !space.substr(database.size()).starts_with('/')) return std::nullopt;
  return space.substr(database.size() + 1);
}

}  // namespace weft
