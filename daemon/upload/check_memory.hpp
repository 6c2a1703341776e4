#pragma once

#include <memory_resource>

#include "store/model/memory_budget.hpp"

namespace weft {

/// What a reader's checks of one body hold, as part of the requests' share. Allocating throws Fault::Unavailable while
/// other requests have the room, and Fault::TooLarge if there could never be enough.
class CheckMemory final : public std::pmr::memory_resource {
 public:
  CheckMemory(MemoryBudget& budget, size_t body_bytes);

 private:
  void* do_allocate(size_t bytes, size_t alignment) override;
  void do_deallocate(void* block, size_t bytes, size_t alignment) override;
  [[nodiscard]] bool do_is_equal(const memory_resource& other) const noexcept override { return this == &other; }

  Reservation reservation_;
  size_t most_bytes_;
  size_t bytes_ = 0;
};

}  // namespace weft
