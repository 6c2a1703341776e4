#include "store/model/memory_budget.hpp"

#include <chrono>
#include <optional>
#include <thread>

#include "store/model/error.hpp"
#include "store/model/limits.hpp"
#include "store/model/memory_wait.hpp"

namespace weft {
namespace {

using namespace std::chrono_literals;

/// Most of a crowded pool is held by scans that are running, and give it back within moments.
constexpr auto kLongestWait = 2s;
constexpr auto kPause = 2ms;
/// Reservations of up to this size may go further past the capacity, so that large ones never keep them waiting.
constexpr size_t kSmallBytes = 768 * kKiB;

thread_local MemoryWaits* thread_waits = nullptr;

}  // namespace

MemoryWaits::MemoryWaits(std::stop_token stop, bool can_restart) : stop_(std::move(stop)), can_restart_(can_restart) {
  if (can_restart) start_ = std::chrono::steady_clock::now();
  thread_waits = this;
}

MemoryWaits::~MemoryWaits() { thread_waits = nullptr; }

bool MemoryWaits::give_up_after(std::chrono::steady_clock::duration waited) {
  const bool outlasts_work = can_restart_ && waited >= std::chrono::steady_clock::now() - start_ - waited;
  gave_up_ = stop_.stop_requested() || outlasts_work;
  return gave_up_;
}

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
  const size_t ceiling = capacity + capacity / (bytes <= kSmallBytes ? 2 : 3);
  const auto fits = [&] { return bytes <= bytes_ || pool_->used_bytes() - bytes_ + bytes <= ceiling; };
  for (std::optional<std::chrono::steady_clock::time_point> since; bytes > capacity || !fits();) {
    if (bytes > capacity || pool_->users_ == 1) {
      fail(Fault::TooLarge, "this needs more than the {} MiB that the memory budget has for it; {}, or raise `memory`",
           capacity / kMiB, advice);
    }
    const auto now = std::chrono::steady_clock::now();
    if (!since) since = now;
    const auto waited = now - *since;
    if (waited >= kLongestWait || (thread_waits != nullptr && thread_waits->give_up_after(waited)))
      fail_for_want_of_memory();
    std::this_thread::sleep_for(kPause);
  }
  force_resize(bytes);
}

void Reservation::force_resize(size_t bytes) {
  pool_->used_bytes_ += bytes - bytes_;
  bytes_ = bytes;
}

}  // namespace weft
