#pragma once

#include "config/section.hpp"
#include "config/settings.hpp"

// The readers of tables that this folder's files share.

namespace weft {

/// The keys that say how to reach an MQTT broker.
MqttSettings read_broker(Section& section);
/// `[notify.NAME]` and `[alerts.NAME]`. `settings.mqtt` has been read.
void read_alerts(Section& top, Settings& settings);

}  // namespace weft
