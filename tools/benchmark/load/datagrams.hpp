#pragma once

#include <cstdint>
#include <span>
#include <string_view>

namespace weft::load {

/// Sends each body as one datagram to a loopback port, at an even `per_second`.
void send_datagrams(std::uint16_t port, std::span<const std::string_view> bodies, double per_second);

}  // namespace weft::load
