#include "net/url.hpp"

#include <algorithm>

#include <arpa/inet.h>
#include <strings.h>

namespace weft {

bool fits_in_header(std::string_view text) {
  return std::ranges::all_of(text, [](char byte) { return byte > ' ' && byte <= '~'; });
}

std::optional<Url> Url::parse(std::string_view text) {
  while (text.ends_with('/')) text.remove_suffix(1);
  Url url{.text = std::string(text), .tls = text.starts_with("https://")};
  if (!fits_in_header(text) || text.find_first_of("@?#") != std::string::npos ||
      (!url.tls && !text.starts_with("http://"))) {
    return std::nullopt;
  }
  const std::string_view rest = text.substr(text.find("://") + 3);
  const std::string_view authority = rest.substr(0, rest.find('/'));
  const bool is_bracketed = authority.starts_with('[');
  const size_t colon = authority.find(':', is_bracketed ? authority.find(']') : 0);
  const std::string_view host = authority.substr(0, colon);
  url.authority = authority;
  url.host = is_bracketed ? host.substr(1, host.size() - 2) : host;
  url.port = colon != std::string_view::npos ? authority.substr(colon + 1) : url.tls ? "443" : "80";
  url.path = rest.substr(authority.size());
  if (url.host.empty()) return std::nullopt;
  return url;
}

bool Url::is_loopback() const {
  if (in_addr address{}; inet_pton(AF_INET, host.c_str(), &address) == 1) {
    return ntohl(address.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET || address.s_addr == INADDR_ANY;
  }
  if (in6_addr address{}; inet_pton(AF_INET6, host.c_str(), &address) == 1) {
    return IN6_IS_ADDR_LOOPBACK(&address) || IN6_IS_ADDR_UNSPECIFIED(&address);
  }
  return strcasecmp(host.c_str(), "localhost") == 0;
}

}  // namespace weft
