#pragma once

#include <string_view>

#include "config/settings.hpp"
#include "daemon/services/activity.hpp"
#include "daemon/services/live_feed.hpp"
#include "daemon/services/parsing_memory.hpp"
#include "daemon/services/recent_writes.hpp"
#include "ingest/write_options.hpp"
#include "store/model/memory_budget.hpp"

namespace weft {

namespace alerting {
class Alerts;
}
namespace forward {
class Forwarding;
}

/// What every input and route shares, apart from the store. Thread-safe.
struct Services {
  const Settings& settings;  ///< As at start-up.
  MemoryBudget& budget;
  Activity activity;
  LiveFeed live{budget.queries};
  RecentWrites recent_writes{budget.queries};
  const alerting::Alerts* alerts = nullptr;  ///< Set before any request is served.
  ParsingMemory parsing{budget.total_bytes / 16};
  forward::Forwarding* forwarding = nullptr;  ///< Set before any request is served.
};

/// Reads a write's parameters, and those of the mapping that they name. Throws Fault::Invalid.
WriteOptions write_options(const Parameters& parameters, const Settings& settings, std::string_view content_type = {});
/// The same for a table of the settings, whose place the error names.
WriteOptions write_options(const Mapping& mapping, const Settings& settings);

/// Counts what the store has just taken of `batch`, and tells the live feed and the alerts.
void announce_stored(Services& services, Input input, const Batch& batch, std::span<const RefusedRow> refused);

}  // namespace weft
