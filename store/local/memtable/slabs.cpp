#include "store/local/memtable/slabs.hpp"

#include <utility>

namespace weft {

Slabs::Slab Slabs::take() {
  const std::lock_guard guard(mutex_);
  is_idle_ = false;
  if (spares_.empty()) return std::make_unique_for_overwrite<Words>();
  Slab slab = std::move(spares_.back());
  spares_.pop_back();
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
