#include "daemon/open_store.hpp"

#include "store/clickhouse/clickhouse_store.hpp"
#include "store/local/local_store.hpp"

namespace weft {

std::unique_ptr<Store> open_store(const Settings& settings, MemoryBudget& budget) {
  if (const auto& clickhouse = settings.store.clickhouse) {
    return open_clickhouse_store(*clickhouse, settings.data, settings.limits, budget);
  }
  return open_local_store({.folder = settings.data,
                           .limits = settings.limits,
                           .commit_interval = settings.commit_interval,
                           .reserve_bytes = settings.disk_reserve_bytes,
                           .is_read_only = settings.is_read_only},
                          budget);
}

}  // namespace weft
