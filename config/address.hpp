#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include <sys/socket.h>

// Each `parse` throws Fault::Invalid, with an example.

namespace weft {

/// An IPv6 address, or an IPv4 one mapped into IPv6, so that one comparison serves both.
struct IpAddress {
  std::array<uint8_t, 16> bytes{};

  static std::optional<IpAddress> from_text(std::string_view text);
  [[nodiscard]] bool is_v4() const;
  [[nodiscard]] bool is_loopback() const;
  [[nodiscard]] std::string text() const;
  bool operator==(const IpAddress&) const = default;
};

struct SocketAddress {
  IpAddress ip;
  uint16_t port = 0;

  /// `127.0.0.1:8686`, `[::1]:8686` or `localhost:8686`.
  static SocketAddress parse(std::string_view text);
  /// `address` is of the family AF_INET or AF_INET6.
  static SocketAddress from_system(const sockaddr& address);
  /// Returns the length that the address takes in `storage`.
  socklen_t to_system(sockaddr_storage& storage) const;
  [[nodiscard]] std::string text() const;
  bool operator==(const SocketAddress&) const = default;
};

struct Network {
  IpAddress base;
  unsigned prefix_bits = 0;  ///< Of all 128. With none, it holds every address.

  /// `192.168.1.0/24`, `fd00::/8`, or one address.
  static Network parse(std::string_view text);
  [[nodiscard]] bool contains(const IpAddress& address) const;
};

}  // namespace weft
