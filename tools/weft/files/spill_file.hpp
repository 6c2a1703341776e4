#pragma once

#include <cerrno>
#include <cstdint>
#include <cstdio>
#include <string_view>
#include <utility>

#include "tools/weft/files/temporary_storage.hpp"

namespace weft {

/// A temporary file that is written to its end, and then read. Throws Fault::Unavailable.
class SpillFile {
 public:
  struct Range {
    uint64_t start = 0;
    uint64_t size_bytes = 0;
  };

  void append(std::string_view bytes) {
    if (std::fwrite(bytes.data(), 1, bytes.size(), file_.get()) != bytes.size()) fail_for_temporary_file(errno);
    size_bytes_ += bytes.size();
  }
  [[nodiscard]] uint64_t size_bytes() const { return size_bytes_; }

  /// The file, at that offset. Nothing may be appended after this.
  FILE* at(uint64_t offset) {
    if (fseeko(file_.get(), static_cast<off_t>(offset), SEEK_SET) != 0) fail_for_temporary_file(errno);
    return file_.get();
  }
  File release() && {
    at(0);
    return std::move(file_);
  }

 private:
  File file_ = temporary_file();
  uint64_t size_bytes_ = 0;
};

}  // namespace weft
