#pragma once

#include <memory>
#include <vector>

#include "store/local/memtable/memtable.hpp"
#include "store/local/segment/index_cache.hpp"
#include "store/local/segment/manifest.hpp"

namespace weft {

/// Where one table's cells were at one moment. It keeps them readable, and no other table's.
struct Snapshot {
  struct Unflushed {
    std::shared_ptr<const Memtable> memtable;  ///< Null if it has none of the table's rows.
    Memtable::Extent extent;
  };

  CatalogSnapshot catalog;
  std::shared_ptr<const TableContents> contents;
  uint64_t generation = 0;           ///< As in the manifest.
  std::vector<Unflushed> unflushed;  ///< The older first.
  bool of_summaries = false;         ///< Whether scans read its segments of summaries, and not those of readings.

  [[nodiscard]] TableId table() const { return catalog.table->id(); }
  /// The manifest's go with its segments, and the catalog's may be a moment behind.
  [[nodiscard]] std::shared_ptr<const TableSettings> shared_settings() const {
    if (!contents->settings) return catalog.state->settings();
    return {contents->settings, &contents->settings->settings};
  }
  [[nodiscard]] const TableSettings& settings() const { return *shared_settings(); }
  /// Holds every cell that is not flushed.
  [[nodiscard]] TimeRange unflushed_times() const {
    TimeRange all = TimeRange::none();
    for (const Unflushed& part : unflushed) all.extend(part.extent.times);
    return all;
  }
  /// Holds every cell.
  [[nodiscard]] TimeRange times() const {
    TimeRange all = unflushed_times();
    for (const auto& segment : contents->segments) all.extend(segment->times);
    return all;
  }
  [[nodiscard]] Snapshot flushed_only() const { return {catalog, contents, generation, {}, of_summaries}; }
  [[nodiscard]] bool may_have_readings(TimeRange wanted) const;
  /// Scans of these two give summaries, in columns that `field_id` names.
  [[nodiscard]] Snapshot lasting_summaries() const;
  [[nodiscard]] Snapshot quick_summaries(const Segment& segment, Duration width) const;
};

/// What a scan works with, beside its snapshot.
struct ScanResources {
  IndexCache& indexes;
  MemoryPool& memory;
};

}  // namespace weft
