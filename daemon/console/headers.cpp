#include <array>

#include "daemon/console/assets.hpp"

namespace weft {

std::span<const std::pair<std::string_view, std::string_view>> console_headers() {
  static constexpr std::array<std::pair<std::string_view, std::string_view>, 4> headers{{
      {"Content-Security-Policy",
       "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
       "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"},
      {"X-Content-Type-Options", "nosniff"},
      {"Referrer-Policy", "no-referrer"},
      {"Cache-Control", "no-cache"},  // After an upgrade, old and new modules must not mix.
  }};
  return headers;
}

}  // namespace weft
