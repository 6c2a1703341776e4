#include "daemon/routes/route_table.hpp"

namespace weft {
namespace {

/// A path is encoded as a form's value is, except that `+` and `&` stand for themselves.
std::string decoded(std::string_view encoded) {
  std::string form = "name=";
  for (const char letter : encoded) {
    if (letter == '+' || letter == '&') {
      form += letter == '+' ? "%2B" : "%26";
    } else {
      form += letter;
    }
  }
  return std::string(*Parameters::from_form(form).one("name"));
}

}  // namespace

std::span<const Route> routes() {
  static const std::vector<Route> all = [] {
    std::vector<Route> table;
    add_write_routes(table);
    add_forward_routes(table);
    add_preview_routes(table);
    add_read_routes(table);
    add_digest_routes(table);
    add_catalog_routes(table);
    add_alert_routes(table);
    add_service_routes(table);
    add_admin_routes(table);
    add_console_routes(table);
    return table;
  }();
  return all;
}

RouteMatch find_route(std::string_view method, std::string_view path) {
  if (method == "HEAD") method = "GET";
  std::string methods;
  for (const Route& route : routes()) {
    const size_t open = route.path.ends_with('}') ? route.path.find('{') : std::string_view::npos;
    if (path.substr(0, open) != route.path.substr(0, open)) continue;
    if (route.method == method) return {&route, open == std::string_view::npos ? "" : decoded(path.substr(open))};
    methods.append(methods.empty() ? "" : ", ").append(route.method);
  }
  if (!methods.empty()) return {.methods = methods};

  std::vector<std::string_view> paths;
  for (const Route& route : routes()) paths.push_back(route.path);
  const std::string nearest = suggestion(path, paths);
  fail(Fault::NotFound, "there is no path {}{}", in_quotes(path), nearest.empty() ? "; see /openapi.json" : nearest);
}

}  // namespace weft
