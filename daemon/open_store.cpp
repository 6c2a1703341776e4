#include "daemon/open_store.hpp"

#include "store/local/local_store.hpp"

namespace weft {

std::unique_ptr<Store> open_store(const Settings& settings, MemoryBudget& budget) {
  return open_local_store({.folder = settings.data,
                           .limits = settings.limits,
                           .commit_interval = settings.commit_interval,
                           .reserve_bytes = settings.disk_reserve_bytes},
                          budget);
}

}  // namespace weft
