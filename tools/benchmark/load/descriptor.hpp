#pragma once

#include <cerrno>
#include <cstdint>
#include <system_error>

#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

namespace weft::load {

/// Returns a system call's result, or throws std::system_error naming `action` if it failed.
template <typename Result>
Result checked(Result result, const char* action) {
  if (result < 0) throw std::system_error(errno, std::generic_category(), action);
  return result;
}

/// Owns a file descriptor.
class Descriptor {
 public:
  Descriptor(int number, const char* action) : number_(checked(number, action)) {}
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor() { ::close(number_); }

  int get() const { return number_; }

 private:
  int number_;
};

/// A socket connected to a port of this machine: the load can go nowhere else.
class LoopbackSocket : public Descriptor {
 public:
  LoopbackSocket(int type, std::uint16_t port) : Descriptor(::socket(AF_INET, type, 0), "open a socket") {
    const sockaddr_in address{.sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
    checked(::connect(get(), reinterpret_cast<const sockaddr*>(&address), sizeof address), "connect");
  }
};

}  // namespace weft::load
