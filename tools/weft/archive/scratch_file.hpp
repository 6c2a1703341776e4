#pragma once

#include <cstdio>
#include <memory>
#include <string_view>

namespace weft::archive {

/// A temporary file that is written once, and then read in place. Throws Fault::Unavailable.
class ScratchFile {
 public:
  ScratchFile();
  ScratchFile(const ScratchFile&) = delete;
  ScratchFile& operator=(const ScratchFile&) = delete;
  ~ScratchFile();

  void append(std::string_view bytes);
  /// Ends the writing.
  std::string_view bytes();
  /// Gives back the memory of what has been read. It is read again if it is needed.
  void page_out() const;

 private:
  std::unique_ptr<FILE, int (*)(FILE*)> file_;
  size_t size_ = 0;
  void* mapped_ = nullptr;
};

}  // namespace weft::archive
