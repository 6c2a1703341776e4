#pragma once

#include <atomic>
#include <functional>
#include <mutex>
#include <optional>
#include <thread>

#include "store/disk/file_name.hpp"
#include "store/disk/file_system.hpp"

namespace weft {

/// The data folder, locked against other processes. Thread-safe.
/// After a failed sync nothing unsynced can be trusted to be as written, so changes are refused until `resume`.
class Folder {
 public:
  /// Creates the folder if need be.
  Folder(std::shared_ptr<FileSystem> files, const std::filesystem::path& path);

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  /// Sorted.
  [[nodiscard]] std::vector<FileName> list() const;
  [[nodiscard]] std::unique_ptr<File> open(FileName name) const;
  [[nodiscard]] bool has(FileName name) const { return files_->exists(path_ / name.text()); }
  [[nodiscard]] DiskSpace space() const { return files_->space(path_); }

  [[nodiscard]] std::unique_ptr<File> create(FileName name);
  void append(File& file, std::string_view bytes);
  void sync(File& file);
  /// Makes durable which files there are.
  void sync();
  /// A failure counts as a failed sync: either name may be on the disk.
  void rename(FileName from, FileName to);
  /// Never throws: a file that cannot be removed now is left to `retry_discards`, or to the next start.
  void discard(FileName name);
  void retry_discards();

  /// After a failed sync, lets `rewrite` alone write anew whatever is in doubt. If it returns, changes are taken again.
  void resume(const std::function<void()>& rewrite);

  /// Why changes are refused, if they are.
  [[nodiscard]] std::optional<std::string> failure() const;
  void throw_if_failed() const;
  [[nodiscard]] uint64_t written_bytes() const { return written_bytes_; }
  [[nodiscard]] uint64_t syncs() const { return syncs_; }

 private:
  template <typename Change>
  void change_or_stop(Change change);
  void remove(FileName name);

  std::shared_ptr<FileSystem> files_;
  std::filesystem::path path_;
  std::shared_ptr<void> lock_;
  mutable std::mutex mutex_;
  std::optional<std::string> failure_;
  std::thread::id resuming_;  ///< The thread that may change the folder in spite of `failure_`.
  std::vector<FileName> undiscarded_;
  std::atomic<uint64_t> written_bytes_ = 0;
  std::atomic<uint64_t> syncs_ = 0;
};

}  // namespace weft
