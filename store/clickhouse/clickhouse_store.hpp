#pragma once

#include "store/clickhouse/server/options.hpp"
#include "store/model/memory_budget.hpp"
#include "store/store.hpp"

namespace weft {

/// Opens the store whose tables are in ClickHouse, and whose log is below `folder`. If no server answers it opens all
/// the same, and keeps trying; if one refuses the options it throws Fault::Invalid. `budget` must outlive it.
std::unique_ptr<Store> open_clickhouse_store(const ClickHouseOptions& options, const std::filesystem::path& folder,
                                             const Limits& limits, MemoryBudget& budget);

}  // namespace weft
