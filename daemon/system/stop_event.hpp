#pragma once

#include <chrono>
#include <functional>
#include <stop_token>

#include "daemon/system/descriptor.hpp"

namespace weft {

/// Lets a thread wait for a socket and for its stop token at once.
class StopEvent {
 public:
  explicit StopEvent(const std::stop_token& stop);

  /// Waits for `poll` events on `socket`, which may be -1. Returns those that came: none after `longest` or a stop.
  [[nodiscard]] int wait(int socket, int events, std::chrono::milliseconds longest) const;

 private:
  Descriptor event_;
  std::stop_callback<std::function<void()>> on_stop_;
};

}  // namespace weft
