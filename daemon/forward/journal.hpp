#pragma once

#include <chrono>
#include <condition_variable>
#include <deque>
#include <functional>
#include <list>
#include <mutex>
#include <optional>
#include <span>
#include <thread>

#include "daemon/forward/journal_file.hpp"
#include "daemon/forward/lease.hpp"
#include "daemon/forward/queue.hpp"
#include "store/store.hpp"

namespace weft::forward {

/// Keeps each destination's queue, in memory and on the disk. Nothing reaches the store before the file calls it owed,
/// so no crash can hide a write from the senders. Thread-safe.
///
/// Locks are taken in this order: `file_mutex_`, `mutex_`, a queue's.
class Journal {
 public:
  /// A change other than a write. It is owed from `announce` on, and is sent once this has gone.
  class Change {
   public:
    explicit Change(Journal& journal) : journal_(journal) {}
    Change(const Change&) = delete;
    Change& operator=(const Change&) = delete;
    ~Change();

    /// Returns when `owed` is durable. The change must not take effect before that.
    void announce(const Backlog& owed);

   private:
    friend class Journal;
    Journal& journal_;
    Backlog owed_;
  };

  /// A destination that the file does not know is owed all that `store` has.
  Journal(Store& store, JournalFile file, std::span<const ForwardSettings> destinations, MemoryBudget& budget);
  /// Completes the writes under way, and saves exactly what is owed.
  ~Journal();

  /// As `Store::write`, and in the order of the calls.
  void write(const Batch& batch, const Via& via, Store::WriteCompletion done);
  /// Tells it that a sender has crossed something off. If that was much, the next checkpoint comes soon.
  void note_progress(bool is_much);

  [[nodiscard]] DaemonId daemon() const { return daemon_; }
  /// In the order of the settings.
  [[nodiscard]] std::deque<ForwardQueue>& queues() { return queues_; }
  /// Why the last checkpoint failed, if it did.
  [[nodiscard]] std::optional<std::string> problem() const;

 private:
  using Instant = std::chrono::steady_clock::time_point;

  struct Write {
    Footprint footprint;
    const Batch& batch;
    Store::WriteCompletion done;
  };
  using Writes = std::list<Write>;

  void load();
  [[nodiscard]] bool is_forwarded(const TableName& table) const;
  void start(Writes::iterator write);
  void complete(Writes::iterator write, WriteResult result);
  void run(const std::stop_token& stop);
  /// Extends the lease over the writes that wait, and starts them.
  void admit_waiting();
  [[nodiscard]] bool is_checkpoint_due() const;
  void try_checkpoint();
  // These need `file_mutex_`.
  void checkpoint();
  void open_file();

  Store& store_;
  DaemonId daemon_ = 0;
  std::deque<ForwardQueue> queues_;

  std::mutex file_mutex_;
  JournalFile file_;

  mutable std::mutex mutex_;
  std::condition_variable_any changed_;
  Lease lease_;
  Writes waiting_;  ///< For the lease, or behind one that is.
  bool is_admitting_ = false;
  bool is_stopping_ = false;
  Writes started_;
  std::list<const Change*> changes_;
  bool is_file_behind_ = false;
  bool has_much_progress_ = false;
  Instant last_checkpoint_;
  Instant lease_cleared_ = std::chrono::steady_clock::now();
  size_t checkpoint_bytes_ = 0;
  std::optional<std::string> problem_;
  std::jthread thread_;
};

}  // namespace weft::forward
