#pragma once

#include "config/settings.hpp"

namespace weft {

/// Throws whatever start-up would for these settings, without opening the data or a port.
void check_settings(const Flags& flags);

/// Serves until SIGTERM or SIGINT. Throws if it cannot start.
void run_daemon(const Flags& flags);

}  // namespace weft
