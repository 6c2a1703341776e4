#pragma once

#include <cerrno>
#include <cstdint>
#include <system_error>

#include <netinet/in.h>
#include <sys/socket.h>

#include "daemon/system/descriptor.hpp"

namespace weft::load {

/// Returns a system call's result, or throws std::system_error naming `action` if it failed.
template <typename Result>
Result checked(Result result, const char* action) {
  if (result < 0) throw std::system_error(errno, std::generic_category(), action);
  return result;
}

/// A socket connected to a port of this machine: the load can go nowhere else.
inline Descriptor loopback_socket(int type, std::uint16_t port) {
  Descriptor socket(checked(::socket(AF_INET, type, 0), "open a socket"));
  const sockaddr_in address{.sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
  checked(::connect(socket.number(), reinterpret_cast<const sockaddr*>(&address), sizeof address), "connect");
  return socket;
}

}  // namespace weft::load
