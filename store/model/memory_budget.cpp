#include "store/model/memory_budget.hpp"

#include <chrono>
#include <thread>

#include "store/model/error.hpp"
#include "store/model/limits.hpp"

namespace weft {
namespace {

using namespace std::chrono_literals;

/// Most of a crowded pool is held by scans that are running, and give it back within moments.
constexpr auto kLongestWait = 2s;
constexpr auto kPause = 2ms;

}  // namespace

void fail_for_want_of_memory() {
  fail(Fault::Unavailable, "other requests hold the memory that this one needs; retry shortly");
}

void MemoryPool::throw_if_crowded() const {
  if (used_bytes() > capacity_bytes_ && users_ > 1) fail_for_want_of_memory();
}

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
  const size_t capacity = pool_->capacity_bytes_;
  const auto fits = [&] { return bytes <= bytes_ || pool_->used_bytes() - bytes_ + bytes <= capacity + capacity / 3; };
  for (auto waited = 0ms; bytes > capacity || !fits(); waited += kPause) {
    if (bytes > capacity || pool_->users_ == 1) {
      fail(Fault::TooLarge, "this needs more than the {} MiB that the memory budget has for it; {}, or raise `memory`",
           capacity / kMiB, advice);
    }
    if (waited >= kLongestWait) fail_for_want_of_memory();
    std::this_thread::sleep_for(kPause);
  }
  force_resize(bytes);
}

void Reservation::force_resize(size_t bytes) {
  pool_->used_bytes_ += bytes - bytes_;
  bytes_ = bytes;
}

}  // namespace weft
