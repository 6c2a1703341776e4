#include "daemon/http/request_body.hpp"

#include <algorithm>
#include <cstring>

#include "config/memory_size.hpp"
#include "daemon/upload/lent_batch.hpp"
#include "store/model/error.hpp"
#include "store/model/limits.hpp"

namespace weft {
namespace {

constexpr size_t kSmallBytes = 64 * kKiB;
constexpr size_t kFirstCapacity = 256;
/// A body may reserve this many times what has arrived of it.
constexpr size_t kCapacityPerArrivedByte = 16;
/// A finished body with more unused room than this gives it back.
constexpr size_t kMostSpareBytes = 4 * kMiB;

}  // namespace

RequestBody::RequestBody(MemoryBudget& budget, size_t limit_bytes, std::optional<uint64_t> length,
                         std::optional<Compression> compression)
    : budget_(budget), limit_bytes_(limit_bytes), length_(length), compression_(compression), memory_(budget.requests) {
  if (length > limit_bytes) refuse_size();
}

void RequestBody::refuse_size() const {
  fail(Fault::TooLarge, "the body is larger than the limit of {}; send it in parts, as `weft import` does",
       format_size(limit_bytes_));
}

void RequestBody::take(std::string_view& data) {
  if (!compressed()) {
    const size_t bytes = data.copy(room().data(), room().size());
    data.remove_prefix(bytes);
    return commit(bytes);
  }
  if (!inflater_) inflater_ = std::make_unique<Inflater>(*compression_, limit_bytes_);
  const size_t before = data.size();
  size_ += inflater_->inflate(data, room());
  taken_bytes_ += before - data.size();
  if (taken_bytes_ > limit_bytes_) refuse_size();
}

void RequestBody::commit(size_t bytes) {
  size_ += bytes;
  taken_bytes_ += bytes;
  if (size_ > limit_bytes_) refuse_size();
}

size_t RequestBody::next_capacity(size_t arrived_bytes) const {
  const size_t earned =
      std::max({kFirstCapacity, capacity_ * 2, std::min(arrived_bytes * kCapacityPerArrivedByte, kMiB)});
  if (!length_ || compressed()) return std::min(earned, limit_bytes_ + 1);
  // A large body takes all its memory at once: several that each held a part could wait for each other for ever.
  return arrived_bytes >= kSmallBytes ? *length_ : std::min<size_t>(earned, *length_);
}

size_t RequestBody::cost(size_t capacity) const {
  size_t bytes = capacity + std::min(capacity, batch_bytes(budget_));
  if (compressed()) bytes += kSmallBytes;
  if (compression_ != Compression::Zstd) return bytes;
  // The window holds a second copy of what was last inflated. A body that the pool cannot hold twice takes it alone.
  const size_t window_bytes = inflater_ ? std::min(capacity, inflater_->window_bytes()) : capacity;
  const size_t nearly_all_bytes = budget_.requests.capacity_bytes() / 8 * 7;
  return std::max(bytes, std::min(bytes + kSmallBytes + window_bytes, nearly_all_bytes));
}

bool RequestBody::grow(size_t waiting_bytes) {
  const size_t arrived_bytes = taken_bytes_ + waiting_bytes;
  const size_t capacity = next_capacity(arrived_bytes);
  const MemoryPool& pool = budget_.requests;
  const size_t others = pool.used_bytes() - memory_.bytes();
  const bool is_small_and_whole = capacity <= kSmallBytes && length_ && arrived_bytes >= *length_;
  if (!is_small_and_whole && others + cost(capacity) > large_bodies_bytes(budget_)) return false;
  // A body of unknown size starts only while half the pool is free, so that those under way have room to grow.
  const bool may_grow_again = !length_ || compressed();
  const bool is_starting = capacity_ < kSmallBytes;
  if (!is_small_and_whole && may_grow_again && is_starting && others > pool.capacity_bytes() / 2) return false;
  if (!memory_.try_resize(cost(capacity))) return false;
  reallocate(capacity);
  return true;
}

void RequestBody::reallocate(size_t capacity) {
  auto* bytes = static_cast<char*>(std::realloc(bytes_.get(), capacity + kTextPadding));
  if (bytes == nullptr) throw std::bad_alloc();
  std::ignore = bytes_.release();
  bytes_.reset(bytes);
  capacity_ = capacity;
}

PaddedText RequestBody::finish() {
  if (inflater_) inflater_->finish();
  inflater_.reset();
  compression_.reset();
  if (!bytes_ || capacity_ - size_ > kMostSpareBytes) reallocate(size_);
  memory_.force_resize(cost(capacity_));
  std::memset(bytes_.get() + size_, 0, kTextPadding);
  return {bytes_.get(), size_};
}

}  // namespace weft
