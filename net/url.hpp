#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace weft {

/// Where an HTTP server is.
struct Url {
  /// Nothing unless it is http[s]://HOST[:PORT][/PATH].
  static std::optional<Url> parse(std::string_view text);
  /// Whether the host is this machine, by its address or as `localhost`.
  [[nodiscard]] bool is_loopback() const;

  std::string text;  ///< Without a trailing slash.
  bool tls = false;
  std::string authority;
  std::string host;  ///< An IPv6 address has no brackets.
  std::string port;
  std::string path;
};

/// Whether `text` is one word of printable ASCII.
bool fits_in_header(std::string_view text);

}  // namespace weft
