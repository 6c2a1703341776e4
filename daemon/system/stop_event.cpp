#include "daemon/system/stop_event.hpp"

#include <array>

#include <poll.h>
#include <sys/eventfd.h>

namespace weft {

StopEvent::StopEvent(const std::stop_token& stop)
    : event_(eventfd(0, EFD_CLOEXEC)), on_stop_(stop, [this] { eventfd_write(event_.number(), 1); }) {}

int StopEvent::wait(int socket, int events, std::chrono::milliseconds longest) const {
  std::array<pollfd, 2> watched{{{socket, static_cast<short>(events), 0}, {event_.number(), POLLIN, 0}}};
  poll(watched.data(), watched.size(), static_cast<int>(longest.count()));
  return watched[0].revents;
}

}  // namespace weft
