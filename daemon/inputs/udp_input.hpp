#pragma once

#include <thread>

#include "daemon/services/services.hpp"
#include "daemon/system/sockets.hpp"

namespace weft {

/// Starts a thread that stores the listener's datagrams. Once stopped, it stores those that have arrived, and ends.
std::jthread start_udp_input(UdpListener listener, Store& store, Services& services);

}  // namespace weft
