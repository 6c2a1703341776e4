#include "tools/weft/archive/scratch_file.hpp"

#include <cerrno>

#include <sys/mman.h>

#include "tools/weft/files/temporary_storage.hpp"

namespace weft::archive {

ScratchFile::ScratchFile() : file_(temporary_file()) {}

ScratchFile::~ScratchFile() {
  if (mapped_ != nullptr) munmap(mapped_, size_);
}

void ScratchFile::append(std::string_view bytes) {
  if (std::fwrite(bytes.data(), 1, bytes.size(), file_.get()) != bytes.size()) fail_for_temporary_file(errno);
  size_ += bytes.size();
}

std::string_view ScratchFile::bytes() {
  if (mapped_ == nullptr && size_ > 0) {
    if (std::fflush(file_.get()) != 0) fail_for_temporary_file(errno);
    void* mapped = mmap(nullptr, size_, PROT_READ, MAP_SHARED, fileno(file_.get()), 0);
    if (mapped == MAP_FAILED) fail_for_temporary_file(errno);
    mapped_ = mapped;
  }
  return {static_cast<const char*>(mapped_), size_};
}

void ScratchFile::page_out() const {
  if (mapped_ != nullptr) madvise(mapped_, size_, MADV_DONTNEED);
}

}  // namespace weft::archive
