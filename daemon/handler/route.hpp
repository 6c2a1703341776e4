#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "daemon/access/gate.hpp"
#include "daemon/handler/request.hpp"
#include "daemon/handler/response.hpp"

// A route is a row of a table, and a handler that needs no socket. The routes themselves are in daemon/routes.

namespace weft {

/// Where a handler runs. Each lane has its own threads, so that no kind of work waits behind another.
enum class Lane {
  Network,  ///< On the connection's thread: it must never block.
  Query,
  Parse,  ///< For reading a body that would hold up a network thread.
  Change,
  Maintenance,
};

struct Route {
  std::string_view method;  ///< GET serves HEAD too.
  std::string_view path;    ///< It may end in a `{placeholder}`, which takes the rest of the path.
  Need need;
  Lane lane;
  /// Throws `Error` to refuse. On `Lane::Query`, it may be run again: if it found no memory, or had to make way.
  Response (*handle)(const Request&);
  /// Any other is refused before the handler runs. If absent, that is left to the handler.
  std::optional<std::vector<std::string_view>> parameters;
  bool takes_readings = false;  ///< Its body may be large, and its refusals are listed in /v1/rejects.
  bool influx = false;          ///< Its errors also carry the keys that InfluxDB's clients read.
  bool is_dry_run = false;      ///< It stores none of the readings that it takes, so its refusals are not listed.
  bool takes_body = false;      ///< Other than readings. A body that would go unread is refused.
};

inline Route taking_body(Route route) {
  route.takes_body = true;
  return route;
}

}  // namespace weft
