#pragma once

#include <map>

#include "store/local/segment/manifest.hpp"

namespace weft {

/// What `log.end` says: how far the logs had got, so that a start can tell a log that was cut or lost from one that
/// was never written. It is written over after each commit and never synced, so it may lag, but is never ahead.
struct LogEnd {
  std::map<uint64_t, uint64_t> bytes_by_log;
  uint64_t manifest_sequence = 0;
  RetentionClock::State clock;  ///< Later than that manifest's.
  uint32_t failed_starts = 0;   ///< In a row, on a log that the disk would not read.

  /// Empty if the file is missing, torn, or another store's.
  static LogEnd read(const Folder& folder, uint64_t store_id);
  /// The later of its clock and the manifest's.
  [[nodiscard]] RetentionClock::State clock_after(const Manifest& manifest) const {
    return manifest_sequence == manifest.sequence && !is_empty ? clock : manifest.clock;
  }

  bool is_empty = true;
};

/// Keeps that file up to date. Thread-safe.
class LogEndFile {
 public:
  LogEndFile(Folder& folder, std::function<std::shared_ptr<const Manifest>()> manifest, RetentionClock& clock)
      : folder_(folder), manifest_(std::move(manifest)), clock_(clock) {}

  /// To be called once a commit is synced. It never throws, as the commit stands either way.
  void note_commit(LogOffset end);
  /// Starts again from what recovery found.
  void reset(std::map<uint64_t, uint64_t> bytes_by_log, uint32_t failed_starts);
  /// Writes the clock down.
  void save();
  /// As last written.
  [[nodiscard]] RetentionClock::State saved_clock() const;

 private:
  void write();

  Folder& folder_;
  std::function<std::shared_ptr<const Manifest>()> manifest_;
  RetentionClock& clock_;
  mutable std::mutex mutex_;
  std::unique_ptr<File> file_;
  LogEnd end_;
};

}  // namespace weft
