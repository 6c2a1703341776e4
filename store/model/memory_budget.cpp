#include "store/model/memory_budget.hpp"

#include "store/model/error.hpp"
#include "store/model/limits.hpp"

namespace weft {

bool Reservation::try_resize(size_t bytes) {
  size_t used = pool_->used_bytes();
  do {
    if (bytes > bytes_ && (bytes > pool_->capacity_bytes_ || used - bytes_ + bytes > pool_->capacity_bytes_))
      return false;
  } while (!pool_->used_bytes_.compare_exchange_weak(used, used - bytes_ + bytes));
  bytes_ = bytes;
  return true;
}

void Reservation::resize(size_t bytes, std::string_view advice) {
  if (try_resize(bytes)) return;
  if (bytes > pool_->capacity_bytes_ || pool_->users_ == 1) {
    fail(Fault::TooLarge, "this needs more than the {} MiB that the memory budget has for it; {}, or raise `memory`",
         pool_->capacity_bytes_ / kMiB, advice);
  }
  fail(Fault::Unavailable, "other requests hold the memory that this one needs; retry shortly");
}

void Reservation::overdraw(size_t bytes, std::string_view advice) {
  if (pool_->used_bytes() - bytes_ + bytes > pool_->capacity_bytes_ / 3 * 4) return resize(bytes, advice);
  force_resize(bytes);
}

void Reservation::force_resize(size_t bytes) {
  pool_->used_bytes_ += bytes - bytes_;
  bytes_ = bytes;
}

}  // namespace weft
