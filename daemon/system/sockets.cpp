#include "daemon/system/sockets.hpp"

#include <cerrno>
#include <system_error>

#include <fcntl.h>
#include <netinet/in.h>
#include <systemd/sd-daemon.h>

#include "store/model/error.hpp"

namespace weft {
namespace {

constexpr int kBacklog = 65535;  // The kernel lowers it to net.core.somaxconn.

Listener listener_on(Descriptor socket) {
  sockaddr_storage storage{};
  socklen_t size = sizeof storage;
  auto& address = reinterpret_cast<sockaddr&>(storage);
  getsockname(socket.number(), &address, &size);
  fcntl(socket.number(), F_SETFL, O_NONBLOCK);
  return {std::move(socket), SocketAddress::from_system(address)};
}

Listener bind_to(const SocketAddress& address, int type) {
  sockaddr_storage storage{};
  const socklen_t size = address.to_system(storage);
  Descriptor socket(::socket(storage.ss_family, type | SOCK_CLOEXEC, 0));
  const bool stream = type == SOCK_STREAM;
  // On a datagram socket this would let a second daemon take the first one's readings.
  if (stream) set_option(socket.number(), SOL_SOCKET, SO_REUSEADDR, 1);
  if (!address.ip.is_v4()) set_option(socket.number(), IPPROTO_IPV6, IPV6_V6ONLY, 0);
  if (bind(socket.number(), reinterpret_cast<sockaddr*>(&storage), size) != 0 ||
      (stream && listen(socket.number(), kBacklog) != 0)) {
    const std::string cause = std::generic_category().message(errno);
    fail(Fault::Unavailable, "cannot listen for {} on {}: {}; choose another address with {}", stream ? "HTTP" : "UDP",
         address.text(), cause, stream ? "--http" : "--udp, or turn it off with --udp off");
  }
  return listener_on(std::move(socket));
}

Listeners passed_listeners(const Settings& settings) {
  Listeners listeners;
  const int end = SD_LISTEN_FDS_START + sd_listen_fds(1);
  for (int number = SD_LISTEN_FDS_START; number < end; ++number) {
    if (sd_is_socket_inet(number, AF_UNSPEC, SOCK_STREAM, 1, 0) > 0) {
      listeners.http.push_back(listener_on(Descriptor(number)));
    } else if (sd_is_socket_inet(number, AF_UNSPEC, SOCK_DGRAM, -1, 0) > 0) {
      if (listeners.udp.size() == settings.udp.size()) {
        fail(Fault::Invalid,
             "systemd passed a UDP socket that the settings have no [[udp]] table for; add one, or "
             "take ListenDatagram out of the socket unit");
      }
      const UdpSettings& udp = settings.udp[listeners.udp.size()];
      listeners.udp.push_back({listener_on(Descriptor(number)), udp});
    } else {
      fail(Fault::Invalid, "systemd passed a socket that is neither TCP nor UDP; mend the socket unit");
    }
  }
  return listeners;
}

}  // namespace

Listeners open_listeners(const Settings& settings) {
  Listeners listeners = passed_listeners(settings);
  for (const Listener& http : listeners.http) refuse_exposed(http.address, settings);
  for (const UdpListener& udp : listeners.udp) refuse_exposed(udp.address, udp.settings);

  if (listeners.http.empty()) {
    refuse_exposed(settings.http.listen, settings);
    listeners.http.push_back(bind_to(settings.http.listen, SOCK_STREAM));
  }
  for (const UdpSettings& udp : std::span(settings.udp).subspan(listeners.udp.size())) {
    refuse_exposed(udp.listen, udp);
    listeners.udp.push_back({bind_to(udp.listen, SOCK_DGRAM), udp});
  }
  return listeners;
}

void refuse_exposed(const SocketAddress& address, const Settings& settings) {
  if (address.ip.is_loopback() || !settings.tokens.empty() || settings.http.allow_anyone) return;
  fail(Fault::Invalid,
       "HTTP on {} can be reached from other machines, and there are no tokens. Make one with\n"
       "    weft token NAME --scope admin --config FILE\n"
       "or, to let anyone who can reach it read, write and delete, add to the settings:\n"
       "    [http]\n"
       "    allow = \"anyone\"",
       address.text());
}

void refuse_exposed(const SocketAddress& address, const UdpSettings& udp) {
  if (address.ip.is_loopback() || !udp.allow.empty()) return;
  fail(Fault::Invalid,
       "UDP on {} can be reached from other machines, and datagrams carry no token. Add to the settings the networks "
       "that may write, or \"anyone\":\n"
       "    [udp]\n"
       "    allow = [\"192.168.1.0/24\"]",
       address.text());
}

bool set_option(int socket, int level, int option, int value) {
  return setsockopt(socket, level, option, &value, sizeof value) == 0;
}

int get_option(int socket, int level, int option) {
  int value = 0;
  socklen_t size = sizeof value;
  getsockopt(socket, level, option, &value, &size);
  return value;
}

}  // namespace weft
