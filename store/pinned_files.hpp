#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>

namespace weft {

/// A file, or one segment of a pair of files, that has been read through.
struct CheckedPart {
  std::string file;
  uint64_t bytes = 0;
  uint64_t cells = 0;
  std::string problem;  ///< Empty if it is intact.
};

/// A store's files as they stood at one moment. They stay readable while it lives. One thread at a time may use it.
class PinnedFiles {
 public:
  virtual ~PinnedFiles() = default;

  /// Appends the next piece of a backup that leaves out the files in `held`. False after the last.
  /// Each file is a line with its name and size, and then its bytes. The manifest comes first.
  virtual bool back_up(const std::set<std::string>& held, std::string& piece) = 0;
  /// Checks the next part: its checksums, and that both stored tables hold the same cells. Nothing at the end.
  virtual std::optional<CheckedPart> verify() = 0;
};

}  // namespace weft
