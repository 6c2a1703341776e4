#include "store/disk/bytes.hpp"

#include <algorithm>

#include <xxhash.h>

#include "store/model/error.hpp"

namespace weft {

uint64_t checksum(std::string_view bytes, uint64_t salt) {
  return XXH3_64bits_withSeed(bytes.data(), bytes.size(), salt);
}

void fail_corrupt(const char* expected) { fail(Fault::Corrupt, "damaged data: expected {}", expected); }

void ByteWriter::grow(size_t capacity) {
  capacity_ = std::max(capacity, capacity_ + capacity_ / 2);
  constexpr size_t kPageBytes = 4096;
  const size_t alignment = capacity_ >= kPageBytes ? kPageBytes : alignof(std::max_align_t);
  capacity_ = (capacity_ + alignment - 1) / alignment * alignment;
  std::unique_ptr<char, Free> larger(static_cast<char*>(std::aligned_alloc(alignment, capacity_)));
  if (!larger) throw std::bad_alloc();
  view().copy(larger.get(), size_);
  bytes_ = std::move(larger);
}

ByteReader ByteReader::verified(std::string_view bytes, uint64_t salt) {
  expect(bytes.size() >= sizeof(uint64_t), "a checksum");
  ByteReader whole(bytes);
  const std::string_view content = whole.raw(bytes.size() - sizeof(uint64_t));
  expect(whole.fixed<uint64_t>() == checksum(content, salt), "the checksum to match");
  return ByteReader(content);
}

}  // namespace weft
