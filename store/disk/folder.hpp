#pragma once

#include <atomic>
#include <mutex>
#include <optional>

#include "store/disk/file_name.hpp"
#include "store/disk/file_system.hpp"

namespace weft {

/// The data folder, locked against other processes. Thread-safe.
/// After one failed sync nothing on the disk can be trusted to be as written, so every later change is refused.
class Folder {
 public:
  /// Creates the folder if need be.
  Folder(std::shared_ptr<FileSystem> files, const std::filesystem::path& path);

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  /// Sorted.
  [[nodiscard]] std::vector<FileName> list() const;
  [[nodiscard]] std::unique_ptr<File> open(FileName name) const;
  [[nodiscard]] DiskSpace space() const { return files_->space(path_); }

  [[nodiscard]] std::unique_ptr<File> create(FileName name);
  void append(File& file, std::string_view bytes);
  void sync(File& file);
  /// Makes durable which files there are.
  void sync();
  /// A failure counts as a failed sync: either name may be on the disk.
  void rename(FileName from, FileName to);
  /// Logs a failure instead of throwing: the next start clears leftovers away.
  void discard(FileName name);

  /// Why changes are refused, if they are.
  [[nodiscard]] std::optional<std::string> failure() const;
  void throw_if_failed() const;
  [[nodiscard]] uint64_t written_bytes() const { return written_bytes_; }
  [[nodiscard]] uint64_t syncs() const { return syncs_; }

 private:
  template <typename Change>
  void change_or_stop(Change change);

  std::shared_ptr<FileSystem> files_;
  std::filesystem::path path_;
  std::shared_ptr<void> lock_;
  mutable std::mutex mutex_;
  std::optional<std::string> failure_;
  std::atomic<uint64_t> written_bytes_ = 0;
  std::atomic<uint64_t> syncs_ = 0;
};

}  // namespace weft
