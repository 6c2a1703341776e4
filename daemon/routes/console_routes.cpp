#include <algorithm>

#include "daemon/console/assets.hpp"
#include "daemon/routes/route_table.hpp"

namespace weft {
namespace {

Response serve_asset(const Request& request) {
  const Asset& asset = *std::ranges::find(console_assets(), request.route.path, &Asset::path);
  Response response{.content_type = asset.content_type, .body = std::string(asset.body)};
  for (const auto& [name, value] : console_headers()) response.headers += fmt::format("{}: {}\r\n", name, value);
  return response;
}

}  // namespace

void add_console_routes(std::vector<Route>& table) {
  for (const Asset& asset : console_assets())
    table.push_back({"GET", asset.path, Need::Nothing, Lane::Query, serve_asset});
}

}  // namespace weft
