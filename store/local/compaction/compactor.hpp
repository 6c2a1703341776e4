#pragma once

#include <thread>

#include "store/local/compaction/merge.hpp"
#include "store/local/upkeep/scrubber.hpp"
#include "store/local/write/eraser.hpp"

namespace weft {

/// The store's housekeeping, on its own thread: it merges segments, gives back the space of what is deleted, expired
/// or surplus, and mends damaged files. With nothing to do it writes nothing. Thread-safe.
class Compactor {
 public:
  Compactor(Contents& contents, Sequencer& sequencer, Eraser& eraser);

  /// Returns when each window is one segment, with nothing hidden in it and no damage.
  void compact_fully();
  [[nodiscard]] uint64_t compactions() const { return compactions_; }

 private:
  struct Job {
    Snapshot snapshot;
    Merge merge;
  };
  /// When a number was first seen to be the latest, by the steady clock.
  struct Sighting {
    uint64_t number;
    Duration time;
  };

  void run(const std::stop_token& stop);
  void tidy(bool fully, const std::stop_token& stop);
  void trim_versions(bool fully, const std::stop_token& stop);
  std::vector<Job> plan(bool fully);
  [[nodiscard]] bool are_deletes_due(TableId table, const TableContents& contents, Duration now);
  /// Does as many of the jobs as fill one pair of files, and returns how many that was.
  size_t do_some(std::span<const Job> jobs, const std::stop_token& stop);

  Contents& contents_;
  Sequencer& sequencer_;
  Eraser& eraser_;
  std::atomic<uint64_t> compactions_ = 0;

  std::mutex working_;
  Scrubber scrubber_;
  MemoryPool memory_;
  std::map<uint64_t, Duration> files_seen_;
  std::map<TableId, std::pair<Sighting, Duration>> deletes_seen_;  ///< The last delete, and when the first came.
  std::map<TableId, Sighting> versions_trimmed_;                   ///< At which generation.

  std::jthread thread_;
};

}  // namespace weft
