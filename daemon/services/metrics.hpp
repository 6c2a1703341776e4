#pragma once

#include <span>
#include <string>

#include "daemon/services/activity.hpp"
#include "store/model/memory_budget.hpp"
#include "store/store.hpp"

namespace weft {

/// In Prometheus's text format.
std::string metrics_text(const Activity& activity, const MemoryBudget& budget, std::span<const StoreMetric> store);

}  // namespace weft
