#pragma once

#include <functional>
#include <mutex>

#include "store/local/scan/snapshot.hpp"
#include "store/local/state/disk_reserve.hpp"
#include "store/local/state/reader_holds.hpp"

namespace weft {

/// A memtable that takes no more rows, with all else that its flush makes durable.
struct Frozen {
  std::shared_ptr<Memtable> memtable;
  ByteWriter catalog_changes;
  ByteWriter whole_catalog;         ///< If not empty, a finished file that replaces all earlier ones.
  std::vector<uint64_t> logs;       ///< Those that the flush makes needless.
  std::set<uint64_t> damaged_logs;  ///< Those of them that hold the only copy of some damaged bytes.
  LogOffset end;                    ///< All later commits lie here or beyond.
  bool is_replayed = false;
};

/// Where the store's cells are now: the manifest and the memtables. Thread-safe.
class StoreState {
 public:
  using Edit = std::function<void(Manifest&)>;

  StoreState(Folder& folder, Manifest manifest, const Catalog& catalog, RetentionClock& clock, DiskReserve& reserve,
             ReaderHolds& holds, std::function<std::shared_ptr<Memtable>()> new_memtable);

  [[nodiscard]] std::shared_ptr<const Manifest> manifest() const;
  [[nodiscard]] std::shared_ptr<Memtable> active() const;
  /// Null if no flush is due.
  [[nodiscard]] std::shared_ptr<const Frozen> frozen() const;
  /// Its catalog knows every cell in it. Throws Fault::NotFound.
  [[nodiscard]] Snapshot snapshot(const TableName& table) const;
  /// Nothing if the table has been dropped.
  [[nodiscard]] std::optional<Snapshot> snapshot(TableId table) const;
  [[nodiscard]] std::atomic<uint64_t>& next_file() { return next_file_; }

  /// Freezes the active memtable as `frozen`'s, and starts a new one. None is frozen yet.
  void freeze(Frozen frozen);
  /// Writes the manifest as `edit` changes it, shows it to readers, and lets go of the files that it no longer names.
  /// If it throws, nothing has changed. It works on a full disk.
  void publish(const Edit& edit);
  /// The same for the flush of the frozen memtable, which goes at the very moment that its segments come.
  void publish_flush(const Edit& edit);
  /// The same, and in the same step sets the retention clock back to the system clock.
  void publish_clock_set_back(const Edit& edit);
  /// Writes a manifest of an older format anew, so that no older Weft starts on files that it cannot read.
  void upgrade();
  /// Writes anew any copy of the manifest or the catalog that is damaged or behind.
  void mend_copies();
  /// Leaves the tables that the catalog has dropped out of all later manifests. For the catalog's writer, at a moment
  /// when all its changes are logged.
  void retire_dropped();
  /// Calls `use` with the manifest, whose files all stay in the folder until it returns.
  void while_unchanged(const std::function<void(const Manifest&)>& use);

 private:
  enum class Occasion { Plain, Flush, ClockSetBack };

  /// Needs `publishing_`.
  void replace_manifest(const Edit& edit, Occasion occasion);
  void tidy(const Manifest& before, Manifest& after) const;

  Folder& folder_;
  const Catalog& catalog_;
  RetentionClock& clock_;
  DiskReserve& reserve_;
  ReaderHolds& holds_;
  std::function<std::shared_ptr<Memtable>()> new_memtable_;
  std::atomic<uint64_t> next_file_;

  std::mutex publishing_;
  uint64_t last_sequence_;  ///< Counts the attempts that failed, since they may be on the disk.
  /// As of the last `retire_dropped`: any other table with a lower id has been dropped for good.
  struct {
    std::set<TableId> living;
    uint32_t id_limit = 0;
  } logged_tables_;

  mutable std::mutex mutex_;
  std::shared_ptr<const Manifest> manifest_;
  std::shared_ptr<Memtable> active_;
  std::shared_ptr<const Frozen> frozen_;
};

}  // namespace weft
