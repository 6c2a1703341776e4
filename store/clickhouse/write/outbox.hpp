#pragma once

#include <chrono>
#include <functional>
#include <map>

#include "store/clickhouse/server/insert_batch.hpp"
#include "store/disk/log_writer.hpp"

namespace weft::clickhouse {

/// The local log of batches. It keeps those that ClickHouse is owed, and delivered ones until the servers must have
/// written them out: ClickHouse does not sync what it acknowledges. Files are owed whole, as repeats are harmless.
/// Thread-safe.
class Outbox {
 public:
  using Instant = std::chrono::steady_clock::time_point;

  /// All that the folder holds is owed.
  Outbox(const std::filesystem::path& folder, size_t limit_bytes);

  /// Makes a batch durable, and returns its file, for one call of `settle`. Throws Fault::Unavailable if full.
  uint64_t append(const InsertBatch& insert_batch);
  /// The oldest file that is owed, for one call of `settle`.
  std::optional<uint64_t> take_owed();
  /// For a file that was taken. What the disk fails to read a few times over is skipped, and the file kept.
  void read(uint64_t file, const std::function<void(const InsertBatch&)>& visit);
  void settle(uint64_t file, bool is_delivered);

  /// Owes again what was sent, even in part, before `restart`.
  void owe_sent_before(Instant restart);
  /// Removes what was delivered before `safe`.
  void expire(Instant safe);

  /// Takes writes again after a failed sync, if the disk does.
  void recover();

  /// When the oldest file that the folder held at the start was written, or else the start.
  [[nodiscard]] Time owed_since() const { return owed_since_; }
  [[nodiscard]] uint64_t size_bytes() const;
  /// Of the files that are owed, or being sent again.
  [[nodiscard]] uint64_t owed_bytes() const;
  [[nodiscard]] std::optional<std::string> failure() const { return folder_.failure(); }

 private:
  struct Log {
    uint64_t size_bytes = 0;
    uint32_t unsettled = 0;
    uint32_t failed_reads = 0;
    bool is_owed = false;
    bool is_taken = false;
    Instant first_sent;
    Instant last_settled;
  };

  template <typename Condition>
  void remove_delivered(Condition is_done_with);
  void close(uint64_t file);

  Folder folder_;
  size_t limit_bytes_;
  Time owed_since_ = system_time();
  std::mutex writer_mutex_;  ///< Taken first. It is held across syncs, which `mutex_` never is.
  std::atomic<uint64_t> next_file_ = 1;
  LogWriter writer_;
  uint64_t open_file_ = 0;
  Instant opened_;

  mutable std::mutex mutex_;
  std::map<uint64_t, Log> logs_;
  std::atomic<uint64_t> size_bytes_ = 0;
};

}  // namespace weft::clickhouse
