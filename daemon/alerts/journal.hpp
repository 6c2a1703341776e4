#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <string_view>

#include "store/disk/file_system.hpp"

namespace weft::alerting {

/// The file `alerts.state`: checksummed frames, each of which is there whole or not at all. For one thread at a time.
class Journal {
 public:
  using FrameVisitor = std::function<void(std::string_view)>;

  explicit Journal(const std::filesystem::path& folder);

  /// Visits the frames, up to one that is torn. Throws Fault::Corrupt at one that is damaged.
  void read(const FrameVisitor& visit) const;
  /// True at the start, after a failure, and when it is mostly outdated.
  [[nodiscard]] bool needs_rewrite() const;
  /// Replaces the file, durably, with the frames that `produce` passes on.
  void rewrite(const std::function<void(const FrameVisitor&)>& produce);
  /// Durable on return. It does nothing until a rewrite has worked, which makes up for that.
  void append(std::string_view frame);
  void remove();

 private:
  std::shared_ptr<FileSystem> files_ = posix_file_system();
  std::filesystem::path path_;
  std::unique_ptr<File> file_;
  uint64_t rewritten_bytes_ = 0;
  uint64_t appended_bytes_ = 0;
};

}  // namespace weft::alerting
