#pragma once

#include <functional>
#include <optional>

#include "store/disk/location.hpp"

namespace weft::archive {

/// The files of an archive, by their paths within it. Other writers are kept out while it lives.
class Destination {
 public:
  using Path = std::filesystem::path;

  /// Creates the folder if need be.
  explicit Destination(Location location);

  [[nodiscard]] std::string label_of(const Path& path) const { return location_.label_of(path); }
  /// Nothing if there is no such file.
  [[nodiscard]] std::optional<uint64_t> size_of(const Path& path) const;
  void read(const Path& path, const std::function<void(std::string_view)>& receive) const;
  /// Replaces a file all at once and durably, and reads it back. Calls `on_progress` after each piece.
  void write(const Path& path, std::string_view bytes, const std::function<void()>& on_progress = [] {});
  void remove(const Path& path);

 private:
  void create_folders(const Path& folder);

  Location location_;
  std::shared_ptr<void> lock_;
};

}  // namespace weft::archive
