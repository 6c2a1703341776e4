#include "store/local/memtable/slabs.hpp"

#include <new>
#include <utility>

#include <sys/mman.h>

#include "store/model/limits.hpp"

namespace weft {
namespace {

constexpr size_t kHugePageBytes = 2 * kMiB;
constexpr size_t kSmallSlabBytes = 128 * kKiB;

}  // namespace

Slabs::Slabs(size_t memtable_bytes)
    : slab_bytes_(memtable_bytes >= 16 * kHugePageBytes ? kHugePageBytes : kSmallSlabBytes),
      most_spares_(memtable_bytes / slab_bytes_) {}

Slabs::Slab Slabs::take() {
  {
    const std::lock_guard guard(mutex_);
    is_idle_ = false;
    if (!spares_.empty()) {
      Slab slab = std::move(spares_.back());
      spares_.pop_back();
      return slab;
    }
  }
  const bool is_huge = slab_bytes_ == kHugePageBytes;
  Slab slab(is_huge ? std::aligned_alloc(kHugePageBytes, slab_bytes_) : std::malloc(slab_bytes_));
  if (!slab) throw std::bad_alloc();
  if (is_huge) ::madvise(slab.get(), slab_bytes_, MADV_HUGEPAGE);  // A flush reads rows from all over the memtable.
  return slab;
}

void Slabs::give_back(std::vector<Slab> slabs) {
  const std::lock_guard guard(mutex_);
  for (Slab& slab : slabs) {
    if (spares_.size() < most_spares_) spares_.push_back(std::move(slab));
  }
}

void Slabs::free_if_idle() {
  const std::lock_guard guard(mutex_);
  if (std::exchange(is_idle_, true)) spares_.clear();
}

}  // namespace weft
