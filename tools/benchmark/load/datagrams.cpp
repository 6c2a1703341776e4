#include "tools/benchmark/load/datagrams.hpp"

#include <algorithm>
#include <array>
#include <chrono>
#include <thread>

#include "tools/benchmark/load/system_calls.hpp"

namespace weft::load {

void send_datagrams(std::uint16_t port, std::span<const std::string_view> bodies, double per_second) {
  constexpr std::size_t kBurst = 32;
  const Descriptor socket = loopback_socket(SOCK_DGRAM, port);
  std::array<iovec, kBurst> parts{};
  std::array<mmsghdr, kBurst> messages{};
  const auto start = std::chrono::steady_clock::now();
  for (std::size_t sent = 0; sent < bodies.size();) {
    std::this_thread::sleep_until(start + std::chrono::duration<double>(static_cast<double>(sent) / per_second));
    const std::size_t count = std::min(kBurst, bodies.size() - sent);
    for (std::size_t i = 0; i < count; ++i) {
      parts[i] = {const_cast<char*>(bodies[sent + i].data()), bodies[sent + i].size()};
      messages[i].msg_hdr = {.msg_iov = &parts[i], .msg_iovlen = 1};
    }
    sent += checked(::sendmmsg(socket.number(), messages.data(), count, 0), "send datagrams");
  }
}

}  // namespace weft::load
