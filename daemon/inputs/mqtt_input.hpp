#pragma once

#include <thread>

#include "daemon/services/services.hpp"

namespace weft {

/// Throws Fault::Invalid, naming the line, for a topic or a mapping that makes no sense.
void check_mqtt(const MqttSettings& mqtt, const Settings& settings);

/// Starts a thread that stays subscribed to a broker. It acknowledges a message only once that is on disk, or refused.
std::jthread start_mqtt_input(const MqttSettings& mqtt, Store& store, Services& services);

}  // namespace weft
