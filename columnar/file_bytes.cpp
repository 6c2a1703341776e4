#include "columnar/file_bytes.hpp"

#include <algorithm>
#include <utility>

#include "store/model/limits.hpp"

namespace weft::columnar {
namespace {

constexpr uint64_t kMaxScratchBytes = 1024 * kMiB;

}  // namespace

void fail_as_damaged(std::string_view problem) {
  fail(Fault::Invalid, "the file is damaged or cut short: {}", problem);
}

void fail_as_unsupported(std::string_view feature) {
  fail(Fault::Invalid, "the file uses {}, which Weft does not read; write it again without that", feature);
}

Scratch::Scratch(Scratch&& other) noexcept
    : memory_(other.memory_),
      data_(std::exchange(other.data_, nullptr)),
      capacity_(std::exchange(other.capacity_, 0)) {}

char* Scratch::make_room(uint64_t bytes) {
  if (data_ != nullptr && bytes <= capacity_) return data_;
  if (bytes > kMaxScratchBytes) {
    fail(Fault::TooLarge,
         "one part of the file claims {} bytes, past the limit of 1 GiB; write smaller row groups or batches", bytes);
  }
  const size_t capacity = std::max<size_t>({bytes, capacity_ + capacity_ / 4, 8});
  release();
  data_ = static_cast<char*>(memory_->allocate(capacity));
  capacity_ = capacity;
  return data_;
}

void Scratch::release() {
  if (data_ != nullptr) memory_->deallocate(std::exchange(data_, nullptr), std::exchange(capacity_, 0));
}

}  // namespace weft::columnar
