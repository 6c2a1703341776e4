#pragma once

#include <cstdio>
#include <memory>
#include <memory_resource>

namespace weft {

using File = std::unique_ptr<FILE, int (*)(FILE*)>;

/// A file with no name, in TMPDIR or else /var/tmp, since /tmp is often memory. Throws Fault::Unavailable.
File temporary_file();
/// Throws Fault::Unavailable, for a temporary file that could not be made or written.
[[noreturn]] void fail_for_temporary_file(int error);

/// Memory whose large blocks are temporary files, which the kernel pages out when it needs the room.
class PagedMemory final : public std::pmr::memory_resource {
  void* do_allocate(size_t bytes, size_t alignment) override;
  void do_deallocate(void* block, size_t bytes, size_t alignment) override;
  [[nodiscard]] bool do_is_equal(const memory_resource& other) const noexcept override { return this == &other; }
};

}  // namespace weft
