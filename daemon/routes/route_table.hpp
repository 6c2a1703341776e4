#pragma once

#include <span>

#include "daemon/handler/route.hpp"

namespace weft {

std::span<const Route> routes();

struct RouteMatch {
  const Route* route = nullptr;
  std::string name;     ///< For `Request::name`.
  std::string methods;  ///< Without a route: those that the path does have, for an Allow header.
};

/// Throws Fault::NotFound if no route has the path, which is still encoded.
RouteMatch find_route(std::string_view method, std::string_view path);

// Each is in the file of its name. A new route also needs its entry in the OpenAPI document.
void add_write_routes(std::vector<Route>& table);
void add_forward_routes(std::vector<Route>& table);
void add_preview_routes(std::vector<Route>& table);
void add_read_routes(std::vector<Route>& table);
void add_digest_routes(std::vector<Route>& table);
void add_catalog_routes(std::vector<Route>& table);
void add_alert_routes(std::vector<Route>& table);
void add_service_routes(std::vector<Route>& table);
void add_admin_routes(std::vector<Route>& table);
void add_console_routes(std::vector<Route>& table);

}  // namespace weft
