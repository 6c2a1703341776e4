#include "config/address.hpp"

#include <algorithm>
#include <charconv>
#include <cstring>

#include <arpa/inet.h>
#include <netinet/in.h>

#include "store/model/error.hpp"
#include "store/model/names.hpp"

namespace weft {
namespace {

constexpr size_t kV4Offset = 12;
constexpr IpAddress kV4Base{{0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xff, 0xff, 0, 0, 0, 0}};
constexpr IpAddress kV6Loopback{{0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1}};

std::optional<uint16_t> small_number(std::string_view digits) {
  uint16_t number = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), number);
  if (error != std::errc{} || end != digits.end()) return std::nullopt;
  return number;
}

}  // namespace

std::optional<IpAddress> IpAddress::from_text(std::string_view text) {
  const std::string terminated(text);
  IpAddress address = kV4Base;
  if (inet_pton(AF_INET, terminated.c_str(), &address.bytes[kV4Offset]) == 1) return address;
  if (inet_pton(AF_INET6, terminated.c_str(), address.bytes.data()) == 1) return address;
  return std::nullopt;
}

bool IpAddress::is_v4() const { return std::memcmp(bytes.data(), kV4Base.bytes.data(), kV4Offset) == 0; }

bool IpAddress::is_loopback() const { return is_v4() ? bytes[kV4Offset] == 127 : *this == kV6Loopback; }

std::string IpAddress::text() const {
  std::array<char, INET6_ADDRSTRLEN> text{};
  return inet_ntop(is_v4() ? AF_INET : AF_INET6, &bytes[is_v4() ? kV4Offset : 0], text.data(), text.size());
}

SocketAddress SocketAddress::parse(std::string_view text) {
  const size_t colon = text.rfind(':');
  std::string_view host = text.substr(0, colon);
  const bool bracketed = host.starts_with('[') && host.ends_with(']');
  if (bracketed) host = host.substr(1, host.size() - 2);
  const auto ip = IpAddress::from_text(host == "localhost" ? "127.0.0.1" : host);
  const auto port = colon == std::string_view::npos ? std::nullopt : small_number(text.substr(colon + 1));
  if (!ip || !port || (!ip->is_v4() && !bracketed)) {
    fail(Fault::Invalid, "{} is not an IP address and a port, such as 127.0.0.1:8686 or [::]:8686", in_quotes(text));
  }
  return {*ip, *port};
}

SocketAddress SocketAddress::from_system(const sockaddr& address) {
  SocketAddress result{kV4Base};
  if (address.sa_family == AF_INET) {
    const auto& v4 = reinterpret_cast<const sockaddr_in&>(address);
    std::memcpy(&result.ip.bytes[kV4Offset], &v4.sin_addr, sizeof v4.sin_addr);
    result.port = ntohs(v4.sin_port);
  } else {
    const auto& v6 = reinterpret_cast<const sockaddr_in6&>(address);
    std::memcpy(result.ip.bytes.data(), &v6.sin6_addr, sizeof v6.sin6_addr);
    result.port = ntohs(v6.sin6_port);
  }
  return result;
}

socklen_t SocketAddress::to_system(sockaddr_storage& storage) const {
  if (ip.is_v4()) {
    auto& v4 = reinterpret_cast<sockaddr_in&>(storage) = {.sin_family = AF_INET, .sin_port = htons(port)};
    std::memcpy(&v4.sin_addr, &ip.bytes[kV4Offset], sizeof v4.sin_addr);
    return sizeof v4;
  }
  auto& v6 = reinterpret_cast<sockaddr_in6&>(storage) = {.sin6_family = AF_INET6, .sin6_port = htons(port)};
  std::memcpy(&v6.sin6_addr, ip.bytes.data(), sizeof v6.sin6_addr);
  return sizeof v6;
}

std::string SocketAddress::text() const {
  return ip.is_v4() ? fmt::format("{}:{}", ip.text(), port) : fmt::format("[{}]:{}", ip.text(), port);
}

Network Network::parse(std::string_view text) {
  const size_t slash = text.find('/');
  const auto base = IpAddress::from_text(text.substr(0, slash));
  const uint16_t width = base && base->is_v4() ? 32 : 128;
  const auto bits = slash == std::string_view::npos ? width : small_number(text.substr(slash + 1));
  if (!base || !bits || *bits > width) {
    fail(Fault::Invalid, "{} is not a network, such as 192.168.1.0/24 or fd00::/8", in_quotes(text));
  }
  return {*base, 128U - width + *bits};
}

bool Network::contains(const IpAddress& address) const {
  const size_t whole = prefix_bits / 8;
  const unsigned rest = prefix_bits % 8;
  if (std::memcmp(base.bytes.data(), address.bytes.data(), whole) != 0) return false;
  return rest == 0 || (base.bytes[whole] ^ address.bytes[whole]) >> (8 - rest) == 0;
}

}  // namespace weft
