#include <algorithm>

#include "daemon/console/assets.hpp"
#include "daemon/routes/route_table.hpp"

namespace weft {
namespace {

constexpr const char* kHeaders =
    "Content-Security-Policy: default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'\r\n"
    "Referrer-Policy: no-referrer\r\n"
    "Cache-Control: no-cache\r\n";  // After an upgrade, old and new modules must not mix.

Response serve_asset(const Request& request) {
  const Asset& asset = *std::ranges::find(console_assets(), request.route.path, &Asset::path);
  return {.content_type = asset.content_type, .body = std::string(asset.body), .headers = kHeaders};
}

}  // namespace

void add_console_routes(std::vector<Route>& table) {
  for (const Asset& asset : console_assets()) {
    table.push_back({"GET", asset.path, Need::Nothing, Lane::Query, serve_asset});
  }
}

}  // namespace weft
