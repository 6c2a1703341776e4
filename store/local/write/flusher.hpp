#pragma once

#include <condition_variable>
#include <thread>

#include "store/local/scan/newest_cache.hpp"
#include "store/local/state/store_state.hpp"

namespace weft {

/// Flushes that follow each other share it, since fresh pages cost as much as the work that is done in them.
struct FlushMemory {
  Buffer<RowRun> runs;
  Buffer<RowRun> window_runs;
};

/// Writes each frozen memtable to both stored tables, on its own thread, and after a failure again when woken.
/// Thread-safe.
class Flusher {
 public:
  Flusher(StoreState& state, std::shared_ptr<OpenFiles> files, DiskReserve& reserve, NewestCache& newest,
          size_t budget_bytes);

  /// To be called when a memtable has been frozen.
  void wake();
  /// Returns once the memtable that is frozen now, if any, is flushed. Throws if an attempt fails.
  void wait();
  /// Whether none is frozen, by `deadline`.
  bool wait_until(std::chrono::steady_clock::time_point deadline);
  /// Why the last attempt failed, if it did.
  [[nodiscard]] std::optional<std::string> problem() const;
  [[nodiscard]] uint64_t flushes() const { return flushes_; }

 private:
  void run(const std::stop_token& stop);
  /// Publishes both stored tables together. If it throws, nothing has changed.
  void flush_frozen(FlushMemory& memory);

  StoreState& state_;
  std::shared_ptr<OpenFiles> files_;
  DiskReserve& reserve_;
  NewestCache& newest_;
  size_t budget_bytes_;
  mutable std::mutex mutex_;
  std::condition_variable_any changed_;
  bool is_woken_ = false;
  bool is_busy_ = false;
  uint64_t failures_ = 0;
  std::atomic<uint64_t> flushes_ = 0;
  std::optional<std::string> problem_;
  std::jthread thread_;
};

}  // namespace weft
