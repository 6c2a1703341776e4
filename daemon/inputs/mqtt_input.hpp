#pragma once

#include <thread>
#include <vector>

#include "daemon/services/services.hpp"

namespace weft {

/// Throws Fault::Invalid, naming the line, for a topic or a mapping that makes no sense.
void check_mqtt(const MqttSettings& mqtt, const Settings& settings);

/// Starts a thread for each broker of the settings, which stays subscribed to it. It acknowledges a message only once
/// that is on disk, or refused.
std::vector<std::jthread> start_mqtt_inputs(Store& store, Services& services);

}  // namespace weft
