#pragma once

#include <list>
#include <map>
#include <mutex>
#include <tuple>

#include "store/local/segment/segment.hpp"
#include "store/model/memory_budget.hpp"

namespace weft {

/// The block indexes that were used last. Thread-safe.
class IndexCache {
 public:
  /// Takes up to half of `pool`.
  explicit IndexCache(MemoryPool& pool) : most_bytes_(pool.capacity_bytes() / 2), memory_(pool) {}

  /// Throws Fault::Corrupt.
  std::shared_ptr<const BlockIndex> get(const Segment& segment, KeyOrder order);

 private:
  using Key = std::tuple<uint64_t, KeyOrder, uint64_t>;
  using Entries = std::list<std::pair<Key, std::shared_ptr<const BlockIndex>>>;

  std::mutex mutex_;
  Entries entries_;  ///< The last used comes first.
  std::map<Key, Entries::iterator> by_key_;
  size_t most_bytes_;
  Reservation memory_;
};

}  // namespace weft
