#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "store/model/time.hpp"
#include "tools/weft/influx/client.hpp"

namespace weft {

/// Each field's types, as InfluxQL names them. It has one in each shard.
using InfluxFields = std::map<std::string, std::set<std::string>, std::less<>>;

/// A retention policy that holds data.
struct InfluxPolicy {
  std::string database;
  std::string name;
  std::string space;  ///< The namespace that it goes to.
  bool is_default = false;
  bool expires = false;
  /// One for each shard group, in order. Together they cover all of time.
  std::vector<TimeRange> windows;
  std::map<std::string, InfluxFields> measurements;
};

/// Those that the arguments `database` and `policy` choose, with namespaces as `namespace` says. Throws `Error`.
std::vector<InfluxPolicy> policies_to_copy(InfluxClient& influx, const Parameters& arguments);

}  // namespace weft
