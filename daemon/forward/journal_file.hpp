#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "daemon/forward/backlog.hpp"
#include "store/disk/file_system.hpp"

namespace weft::forward {

/// `forward.journal` in the data folder: a checkpoint, and then what has been added to every destination since.
/// Each change is durable when its call returns, or throws Fault::Unavailable. One thread at a time may use it.
class JournalFile {
 public:
  struct Content {
    DaemonId daemon = 0;
    std::map<std::string, Backlog> by_destination;  ///< By `ForwardSettings::key`.
    Backlog for_all;
  };

  JournalFile(std::shared_ptr<FileSystem> files, const std::filesystem::path& folder);

  /// Nothing if it is missing. If it is damaged, it has no destinations.
  [[nodiscard]] std::optional<Content> read() const;
  /// Replaces the file with a checkpoint.
  void replace(const Content& content);
  /// Only while `is_open`.
  void append(const Backlog& for_all);
  void remove();

  /// Whether it has been replaced, and nothing has failed since.
  [[nodiscard]] bool is_open() const { return file_ != nullptr; }
  [[nodiscard]] size_t checkpoint_bytes() const { return checkpoint_bytes_; }

 private:
  std::shared_ptr<FileSystem> files_;
  std::filesystem::path folder_;
  std::filesystem::path path_;
  std::unique_ptr<File> file_;
  size_t checkpoint_bytes_ = 0;
};

}  // namespace weft::forward
