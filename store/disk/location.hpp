#pragma once

#include <filesystem>
#include <memory>
#include <string>

#include "store/disk/file_system.hpp"

namespace weft {

enum class Intent { Read, Write };

/// A folder of some file system, where a backup or an archive is kept.
struct Location {
  std::shared_ptr<FileSystem> files;
  std::filesystem::path path;
  std::string label = path.string();  ///< What messages call it.
  /// Whether a new file takes its name only when it is synced, and all at once. If so it needs no other name until
  /// then, and renaming it would be a copy.
  bool has_whole_files = false;

  /// What messages call a file in it.
  [[nodiscard]] std::string label_of(const std::filesystem::path& name) const {
    return (std::filesystem::path(label) / name).string();
  }
};

}  // namespace weft
