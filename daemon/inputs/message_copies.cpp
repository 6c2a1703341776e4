#include "daemon/inputs/message_copies.hpp"

#include <algorithm>

#include "ingest/text/text.hpp"

namespace weft {

bool MessageCopies::is_copy(const MqttMessage& message) {
  const uint64_t topic = hash_text(message.topic);
  const uint64_t digest = hash_text(message.payload, topic);
  Recent& recent = by_topic_[topic % by_topic_.size()];
  const bool is_copy =
      recent.digest == digest && std::ranges::count(recent.subscription_ids, message.subscription_id) == 0;
  if (!is_copy) recent.subscription_ids.clear();
  recent.digest = digest;
  recent.subscription_ids.push_back(message.subscription_id);
  return is_copy;
}

}  // namespace weft
