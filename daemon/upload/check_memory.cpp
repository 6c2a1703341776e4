#include "daemon/upload/check_memory.hpp"

#include <algorithm>

#include "daemon/upload/lent_batch.hpp"
#include "store/model/error.hpp"
#include "store/model/limits.hpp"

namespace weft {
namespace {

/// So that large bodies never make small ones fail.
constexpr size_t kUncountedBytes = 16 * kKiB;

size_t counted(size_t bytes) { return bytes - std::min(bytes, kUncountedBytes); }

}  // namespace

CheckMemory::CheckMemory(MemoryBudget& budget, size_t body_bytes) : reservation_(budget.requests) {
  const size_t room = large_bodies_bytes(budget);
  most_bytes_ = room - std::min(room, body_bytes + batch_bytes(budget));
}

void* CheckMemory::do_allocate(size_t bytes, size_t alignment) {
  const size_t wanted = counted(bytes_ + bytes);
  if (wanted > most_bytes_) {
    fail(Fault::TooLarge,
         "there is too little memory to check this body for duplicates; sort it by time, send it in parts, use `weft "
         "import`, or add duplicates=last");
  }
  if (!reservation_.try_resize(wanted)) fail_for_want_of_memory();
  void* block = std::pmr::new_delete_resource()->allocate(bytes, alignment);
  bytes_ += bytes;
  return block;
}

void CheckMemory::do_deallocate(void* block, size_t bytes, size_t alignment) {
  std::pmr::new_delete_resource()->deallocate(block, bytes, alignment);
  bytes_ -= bytes;
  reservation_.force_resize(counted(bytes_));
}

}  // namespace weft
