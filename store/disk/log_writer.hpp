#pragma once

#include <atomic>
#include <memory>
#include <vector>

#include "store/disk/bytes.hpp"
#include "store/disk/folder.hpp"

namespace weft {

/// Commits start on multiples of this, so that a torn page cannot hurt an earlier one.
constexpr size_t kLogPageBytes = 4096;
/// The file header, the commit's size, and the checksum of all that follows it.
constexpr size_t kCommitHeaderBytes = kFileHeaderBytes + 2 * sizeof(uint64_t);

/// A position in the write-ahead log.
struct LogOffset {
  uint64_t log = 0;  ///< The file's number.
  uint64_t bytes = 0;

  auto operator<=>(const LogOffset&) const = default;
};

/// Ties a commit's checksum to its store, position and format, so that neither stale pages nor users' bytes pass for
/// one, and damage does not pass for a newer format.
uint64_t commit_salt(uint64_t store_id, LogOffset start, uint32_t format);

/// Appends commits to the write-ahead log. Each is synced before the next is written. Not thread-safe.
class LogWriter {
 public:
  /// Log files take their numbers from `next_file`.
  LogWriter(Folder& folder, uint64_t store_id, std::atomic<uint64_t>& next_file)
      : folder_(folder), store_id_(store_id), next_file_(next_file) {}

  /// Returns the buffer to append a new commit's content to.
  ByteWriter& begin();
  /// Makes the commit durable, and returns its content, which stays valid until `begin`.
  /// After a failure the file's end is unknown, so the next commit starts a new file.
  std::string_view commit();

  /// Counts a log that recovery replayed among those that `rotate` returns.
  void inherit(uint64_t log, uint64_t size_bytes);
  /// Makes the next commit start a new file, and returns the numbers of the files since the last call.
  std::vector<uint64_t> rotate();
  /// Of the last commit.
  [[nodiscard]] LogOffset end() const { return {logs_.back(), offset_}; }
  /// Of the files since `rotate`.
  [[nodiscard]] uint64_t size_bytes() const { return size_bytes_; }

 private:
  void start_file();

  Folder& folder_;
  uint64_t store_id_;
  std::atomic<uint64_t>& next_file_;
  std::vector<uint64_t> logs_;
  std::unique_ptr<File> file_;
  uint64_t offset_ = 0;
  uint64_t size_bytes_ = 0;
  ByteWriter buffer_;
};

}  // namespace weft
