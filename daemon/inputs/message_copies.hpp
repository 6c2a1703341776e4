#pragma once

#include <cstdint>
#include <vector>

#include "daemon/inputs/mqtt_connection.hpp"

namespace weft {

/// A broker may send a message once for each subscription that matches it. This tells those copies from a message
/// that was published again: that comes by a subscription which has already brought it.
class MessageCopies {
 public:
  /// Whether `message` is the last of its topic once more, by another subscription.
  bool is_copy(const MqttMessage& message);

 private:
  struct Recent {
    uint64_t digest = 0;  ///< Of the topic and the payload.
    std::vector<uint32_t> subscription_ids;
  };

  std::vector<Recent> by_topic_ = std::vector<Recent>(4096);  ///< Copies come close together, so topics may share one.
};

}  // namespace weft
