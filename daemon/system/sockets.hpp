#pragma once

#include <vector>

#include "config/settings.hpp"
#include "daemon/system/descriptor.hpp"

namespace weft {

/// A bound socket that never blocks.
struct Listener {
  Descriptor socket;
  SocketAddress address;
};

struct UdpListener : Listener {
  UdpSettings settings;
};

struct Listeners {
  std::vector<Listener> http;
  std::vector<UdpListener> udp;
};

/// Takes the sockets that systemd passed, and binds those that it did not. Passed datagram sockets take the
/// settings of the `[[udp]]` tables in turn. Throws if one cannot be bound, or is exposed.
Listeners open_listeners(const Settings& settings);

// Each throws Fault::Invalid, with the lines to add, if the address is off loopback and nothing says who may use it.
void refuse_exposed(const SocketAddress& address, const Settings& settings);
void refuse_exposed(const SocketAddress& address, const UdpSettings& udp);

/// Returns whether the option could be set.
bool set_option(int socket, int level, int option, int value);
int get_option(int socket, int level, int option);

}  // namespace weft
