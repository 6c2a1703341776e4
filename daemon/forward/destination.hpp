#pragma once

#include <cstdint>
#include <stop_token>
#include <string>
#include <string_view>

#include "config/forward_settings.hpp"
#include "daemon/forward/backlog.hpp"
#include "net/peer.hpp"

namespace weft::forward {

constexpr std::string_view kForwardReadingsPath = "/v1/forward/readings";
constexpr std::string_view kForwardLabelsPath = "/v1/forward/labels";

/// The daemon at the other end of a `[[forward]]` table. One thread at a time may use it.
class Destination {
 public:
  struct Receipt {
    DaemonId daemon = 0;  ///< 0 if it forwards nothing itself.
    uint64_t accepted = 0;
    uint64_t rejected = 0;
    std::string first_refusal;
    size_t sent_bytes = 0;
  };

  Destination(const ForwardSettings& settings, DaemonId sender);

  /// Returns once the message is durable there. An empty `space` and `content` only try the connection and the token.
  /// Throws the fault that the answer's status stands for, and Fault::Unavailable if there is none.
  Receipt send(std::string_view path, const std::string& space, const Via& via, std::string_view content,
               const std::stop_token& stop);

 private:
  const ForwardSettings& settings_;
  Peer peer_;
  DaemonId sender_;
  uint64_t stream_;
  uint64_t sequence_;  ///< Of the last message. See `StreamOrder`.
};

}  // namespace weft::forward
