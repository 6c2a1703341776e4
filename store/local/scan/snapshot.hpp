#pragma once

#include <memory>
#include <vector>

#include "store/local/memtable/memtable.hpp"
#include "store/local/segment/index_cache.hpp"
#include "store/local/segment/manifest.hpp"

namespace weft {

/// Where one table's cells were at one moment. It keeps them readable.
struct Snapshot {
  struct Unflushed {
    std::shared_ptr<const Memtable> memtable;
    Memtable::Extent extent;
  };

  std::shared_ptr<const TableCatalog> table;
  std::shared_ptr<const TableContents> contents;
  uint64_t generation = 0;           ///< As in the manifest.
  std::vector<Unflushed> unflushed;  ///< The older first.

  /// Holds every cell.
  [[nodiscard]] TimeRange times() const {
    TimeRange all = TimeRange::none();
    for (const auto& segment : contents->segments) all.extend(segment->times);
    for (const Unflushed& part : unflushed) all.extend(part.extent.times);
    return all;
  }
  [[nodiscard]] Snapshot flushed_only() const { return {table, contents, generation, {}}; }
};

/// What a scan works with, beside its snapshot.
struct ScanMeans {
  IndexCache& indexes;
  MemoryPool& memory;
};

}  // namespace weft
