#pragma once

#include <functional>
#include <vector>

#include "store/disk/file_system.hpp"

namespace weft {

/// Bytes of a log that are no intact commit.
struct LogDamage {
  uint64_t offset;
  uint64_t size_bytes;
  /// Nothing intact follows, so it may be a commit that was never acknowledged. Anything else is corruption.
  bool is_tail;
};

/// Calls `replay` with the content of each intact commit, in order, and returns what lies between and after them.
std::vector<LogDamage> read_log(const File& file, uint64_t store_id, uint64_t log,
                                const std::function<void(std::string_view)>& replay);

}  // namespace weft
