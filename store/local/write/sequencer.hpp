#pragma once

#include <thread>

#include "store/catalog/admission.hpp"
#include "store/local/write/flusher.hpp"
#include "store/local/write/recovery.hpp"
#include "store/store.hpp"
#include "store/upkeep/commit_queue.hpp"

namespace weft {

/// The one thread that changes the catalog, writes the log and fills the memtable, so all three agree on one order.
/// Whatever waits while a commit is syncing shares the next one. Thread-safe.
class Sequencer {
 public:
  struct Options {
    Limits limits;
    Duration commit_interval;
    size_t memtable_bytes;
  };

  Sequencer(Folder& folder, StoreState& state, Catalog& catalog, Flusher& flusher, DiskReserve& reserve,
            LogEndFile& log_end, const Clock& clock, RetentionClock& retention_clock, const Options& options,
            Replayed& replayed);
  /// Finishes what is queued.
  ~Sequencer();

  void write(const Batch& batch, Store::WriteCompletion done);
  /// Runs `change` as the catalog's writer, and returns when it is durable. It must throw before it changes anything.
  void change_catalog(const std::function<void(Catalog&)>& change);
  /// The same for a change that frees space, so it works on a full disk.
  void free_by_catalog_change(const std::function<void(Catalog&)>& change);
  /// Runs `task` as the catalog's writer, and logs nothing.
  void run_task(std::function<void()> task);
  /// Returns when all completed writes and changes are flushed.
  void flush();

  /// Whether a flush has failed, or the active memtable has held something for so long that it needs one, full or not.
  [[nodiscard]] bool is_overdue() const;

 private:
  using Instant = std::chrono::steady_clock::time_point;

  /// A batch, or else a task.
  struct Request {
    const Batch* batch = nullptr;
    Store::WriteCompletion done;
    std::function<void()> task;
    WriteResult result;
  };

  void run();
  void serve(std::vector<Request>& group);
  /// Throws Fault::Unavailable if the disk is short, or the memtable is full and the flusher does not catch up.
  void wait_for_room();
  /// Ends the commit that `out` holds.
  void commit(ByteWriter& out);
  void commit_changes();
  [[nodiscard]] bool is_full() const;
  /// False if the last frozen memtable is still there.
  bool try_freeze();

  Folder& folder_;
  StoreState& state_;
  Catalog& catalog_;
  Flusher& flusher_;
  DiskReserve& reserve_;
  LogEndFile& log_end_;
  const Clock& clock_;
  RetentionClock& retention_clock_;
  std::chrono::nanoseconds commit_interval_;
  size_t memtable_bytes_;

  Admission admission_;
  LogWriter log_;
  ByteWriter unflushed_changes_;
  std::set<uint64_t> damaged_logs_;
  bool has_old_catalog_;
  bool has_replayed_;  ///< Rows of the active memtable.
  Instant next_commit_;
  Instant next_space_check_;
  uint64_t space_checked_at_bytes_ = 0;
  std::optional<Instant> stalled_since_;
  std::atomic<Duration> flush_due_ = kMaxTime;  ///< By the steady clock. Never, while there is nothing to flush.

  /// A memtable is frozen only between commits, so they are kept small beside it.
  static constexpr size_t kLeastCommitsPerMemtable = 8;
  CommitQueue<Request> queue_{memtable_bytes_ / kLeastCommitsPerMemtable};
  std::thread thread_;
};

}  // namespace weft
