#pragma once

#include <memory>

#include "config/settings.hpp"
#include "store/model/memory_budget.hpp"
#include "store/store.hpp"

namespace weft {

/// Opens the back end that the settings choose. Nothing else in the daemon knows which that is.
std::unique_ptr<Store> open_store(const Settings& settings, MemoryBudget& budget);

}  // namespace weft
