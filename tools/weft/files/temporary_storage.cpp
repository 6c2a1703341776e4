#include "tools/weft/files/temporary_storage.hpp"

#include <cstdlib>
#include <string>
#include <system_error>

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "store/model/error.hpp"
#include "store/model/limits.hpp"

namespace weft {
namespace {

constexpr size_t kLeastPagedBytes = 8 * kMiB;

std::string temporary_folder() {
  const char* folder = std::getenv("TMPDIR");
  return folder == nullptr || *folder == '\0' ? "/var/tmp" : folder;
}

}  // namespace

void fail_for_temporary_file(int error) {
  fail(Fault::Unavailable, "cannot write a temporary file in {}: {}; name a folder with room in TMPDIR",
       temporary_folder(), std::generic_category().message(error));
}

File temporary_file() {
  std::string path = temporary_folder() + "/weft-XXXXXX";
  const int descriptor = mkostemp(path.data(), O_CLOEXEC);
  if (descriptor < 0) fail_for_temporary_file(errno);
  unlink(path.c_str());
  File file(fdopen(descriptor, "w+b"), std::fclose);
  if (!file) fail_for_temporary_file(errno);
  return file;
}

void* PagedMemory::do_allocate(size_t bytes, size_t alignment) {
  if (bytes < kLeastPagedBytes) return std::pmr::new_delete_resource()->allocate(bytes, alignment);
  const File file = temporary_file();
  // Without its blocks, a full disk would be a signal at some later store.
  if (const int error = posix_fallocate(fileno(file.get()), 0, static_cast<off_t>(bytes)))
    fail_for_temporary_file(error);
  void* block = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, fileno(file.get()), 0);
  if (block == MAP_FAILED) fail_for_temporary_file(errno);
  return block;
}

void PagedMemory::do_deallocate(void* block, size_t bytes, size_t alignment) {
  if (bytes < kLeastPagedBytes) return std::pmr::new_delete_resource()->deallocate(block, bytes, alignment);
  munmap(block, bytes);
}

}  // namespace weft
