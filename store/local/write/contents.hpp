#pragma once

#include <functional>
#include <mutex>

#include "store/local/scan/local_view.hpp"
#include "store/local/segment/manifest.hpp"
#include "store/view/clock.hpp"

namespace weft {

/// A memtable that takes no more rows, with all else that its flush makes durable.
struct Frozen {
  std::shared_ptr<const Memtable> memtable;
  ByteWriter catalog_changes;
  bool is_whole_catalog = false;  ///< The changes replace all earlier ones.
  std::vector<uint64_t> logs;     ///< Those that the flush makes needless.
  uint64_t next_log = 0;          ///< All other logs have this number or a higher one.
};

/// What the store holds now: its manifest, its memtables and its catalog. Thread-safe.
class Contents {
 public:
  Contents(Folder& folder, Manifest manifest, MemoryBudget& budget, const std::shared_ptr<Clock>& clock);

  [[nodiscard]] Folder& folder() const { return folder_; }
  [[nodiscard]] MemoryBudget& budget() const { return budget_; }
  [[nodiscard]] const Clock& clock() const { return *clock_; }
  [[nodiscard]] Catalog& catalog() { return catalog_; }
  [[nodiscard]] IndexCache& indexes() { return indexes_; }
  [[nodiscard]] Slabs& slabs() { return slabs_; }
  [[nodiscard]] NewestCache& newest() { return newest_; }
  [[nodiscard]] std::atomic<uint64_t>& next_file() { return next_file_; }
  [[nodiscard]] Time retention_now() { return retention_clock_.now(); }

  [[nodiscard]] std::shared_ptr<const Manifest> manifest() const;
  [[nodiscard]] std::shared_ptr<Memtable> active() const;
  /// Null if no flush is due.
  [[nodiscard]] std::shared_ptr<const Frozen> frozen() const;
  [[nodiscard]] Snapshot snapshot(std::shared_ptr<const TableCatalog> table) const;
  /// Its scans draw on the memory for queries.
  [[nodiscard]] std::shared_ptr<LocalView> view(Snapshot snapshot);

  /// Freezes the active memtable as `frozen`'s, and starts a new one. None is frozen yet.
  void freeze(Frozen frozen);
  /// Writes the manifest as `edit` changes it, shows it to readers, and removes the files that it no longer names.
  /// If it throws, nothing has changed.
  void publish(const std::function<void(Manifest&)>& edit);
  /// The same for the flush of the frozen memtable, which goes at the very moment that its segments come.
  void publish_flush(const std::function<void(Manifest&)>& edit);
  /// Publishes the retention clock's time, if the manifest's is behind, so that the next start shows nothing again.
  void save_trusted_time();
  /// Leaves the tables that the catalog has dropped out of all later manifests. For the catalog's writer, at a moment
  /// when all its changes are logged.
  void retire_dropped();
  /// Calls `use` with the manifest, whose files all stay in the folder until it returns.
  void while_unchanged(const std::function<void(const Manifest&)>& use);

 private:
  void replace_manifest(const std::function<void(Manifest&)>& edit, bool ends_flush);

  Folder& folder_;
  MemoryBudget& budget_;
  std::shared_ptr<Clock> clock_;
  RetentionClock retention_clock_;
  Catalog catalog_;
  IndexCache indexes_;
  NewestCache newest_;
  Slabs slabs_;
  std::atomic<uint64_t> next_file_;

  std::mutex publishing_;
  std::set<TableId> retired_;

  mutable std::mutex mutex_;
  std::shared_ptr<const Manifest> manifest_;
  std::shared_ptr<Memtable> active_;
  std::shared_ptr<const Frozen> frozen_;
};

}  // namespace weft
