#pragma once

#include <filesystem>
#include <memory>

#include "store/model/limits.hpp"
#include "store/model/memory_budget.hpp"
#include "store/store.hpp"

namespace weft {

class FileSystem;
class Clock;

struct LocalStoreOptions {
  std::filesystem::path folder;
  Limits limits;
  Duration commit_interval = 0;         ///< The least time between two syncs of the log.
  uint64_t reserve_bytes = 128 * kMiB;  ///< Writes are refused when the disk has less than this free.
  std::shared_ptr<FileSystem> files;    ///< The machine's own, if null.
  std::shared_ptr<Clock> clock;         ///< The machine's own, if null.
  bool is_read_only = false;            ///< Changes throw Fault::Forbidden, and there is no upkeep.
};

/// Opens the embedded store, creating or recovering its folder. `budget` must outlive it, and it its views.
std::unique_ptr<Store> open_local_store(LocalStoreOptions options, MemoryBudget& budget);

}  // namespace weft
