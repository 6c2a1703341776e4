#pragma once

#include <condition_variable>
#include <deque>
#include <thread>

#include "store/catalog/admission.hpp"
#include "store/local/write/flusher.hpp"
#include "store/local/write/recovery.hpp"
#include "store/store.hpp"

namespace weft {

/// The one thread that changes the catalog, writes the log and fills the memtable, so all three agree on one order.
/// Whatever waits while a commit is syncing shares the next one. Thread-safe.
class Sequencer {
 public:
  struct Options {
    Limits limits;
    Duration commit_interval;
    uint64_t reserve_bytes;
  };

  Sequencer(Contents& contents, Flusher& flusher, const Options& options, Replayed replayed);
  /// Finishes what is queued.
  ~Sequencer();

  void write(const Batch& batch, Store::WriteCompletion done);
  /// Runs `change` as the catalog's writer, and returns when it is durable. It must throw before it changes anything.
  void change_catalog(const std::function<void(Catalog&)>& change);
  /// Returns when all completed writes and changes are flushed. The result is the number of a memtable: all later
  /// writes go to it or to one with a higher number.
  uint32_t flush();

  [[nodiscard]] std::optional<std::string> write_problem() const;
  /// Whether the active memtable has held something for so long that it should be flushed, full or not.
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

  void submit(Request request);
  void run_task(std::function<void()> task);
  void run();
  /// Waits for requests of one kind. False when stopping.
  bool take_group(std::vector<Request>& group);
  void serve(std::vector<Request>& group);
  void make_room();
  /// Ends the commit that `out` holds.
  void commit(ByteWriter& out);
  [[nodiscard]] bool is_full() const;
  /// False if the last frozen memtable is still there.
  bool try_freeze();
  [[nodiscard]] std::optional<std::string> space_problem() const;

  Contents& contents_;
  Flusher& flusher_;
  std::chrono::nanoseconds commit_interval_;
  uint64_t reserve_bytes_;
  size_t memtable_bytes_;

  Admission admission_;
  LogWriter log_;
  ByteWriter unflushed_changes_;
  uint32_t memtable_number_ = 1;
  Instant next_commit_;
  Instant next_space_check_;
  uint64_t space_checked_at_bytes_ = 0;
  std::optional<Instant> stalled_since_;
  std::atomic<Duration> unflushed_since_ = kMaxTime;  ///< By the steady clock.
  mutable std::atomic<bool> is_short_of_space_ = false;

  std::mutex mutex_;
  std::condition_variable submitted_;
  std::deque<Request> queue_;
  bool is_stopping_ = false;
  std::thread thread_;
};

}  // namespace weft
