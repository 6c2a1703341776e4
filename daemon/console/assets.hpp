#pragma once

#include <span>
#include <string_view>

namespace weft {

/// A file that is built into the program. None holds data, so each is served without a token.
struct Asset {
  std::string_view path;  ///< `/`, `/openapi.json` or `/console/NAME`.
  std::string_view content_type;
  std::string_view body;
};

/// The console's files, its chart library and the OpenAPI document.
std::span<const Asset> console_assets();

}  // namespace weft
