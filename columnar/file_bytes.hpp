#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <memory_resource>
#include <string>
#include <string_view>

#include "store/model/error.hpp"

namespace weft::columnar {

static_assert(std::endian::native == std::endian::little, "numbers are copied as both formats store them");

/// The most fields that a file may have, nested ones included.
constexpr size_t kMaxFields = 1 << 17;

/// Throws Fault::Invalid. `problem` is a clause: "a page ends early".
[[noreturn]] void fail_as_damaged(std::string_view problem);
/// Throws Fault::Invalid. `feature` is a noun: "Brotli compression".
[[noreturn]] void fail_as_unsupported(std::string_view feature);

inline void expect(bool holds, std::string_view problem) {
  if (!holds) [[unlikely]] {
    fail_as_damaged(problem);
  }
}

/// Checked. A negative number from a file becomes one that is too large.
inline std::string_view slice(std::string_view bytes, uint64_t offset, uint64_t size) {
  expect(offset <= bytes.size() && size <= bytes.size() - offset, "it claims more bytes than it has");
  return {bytes.data() + offset, size};
}

inline std::string_view take(std::string_view& bytes, uint64_t size) {
  const std::string_view taken = slice(bytes, 0, size);
  bytes.remove_prefix(size);
  return taken;
}

/// The `place`th number in an array of them.
template <typename Number>
Number load(std::string_view bytes, uint64_t place = 0) {
  Number number;
  std::memcpy(&number, slice(bytes, place * sizeof(Number), sizeof(Number)).data(), sizeof(Number));
  return number;
}

template <typename Number>
Number take(std::string_view& bytes) {
  return load<Number>(take(bytes, sizeof(Number)));
}

inline bool bit_at(std::string_view bitmap, uint64_t place) {
  return (load<uint8_t>(bitmap, place / 8) >> place % 8 & 1U) != 0;
}

template <typename Number>
void append_number(std::string& out, Number number) {
  out.append(reinterpret_cast<const char*>(&number), sizeof(number));
}

/// Room whose size a file decides. It is reused, never cleared, and aligned for any number.
class Scratch {
 public:
  explicit Scratch(std::pmr::memory_resource& memory) : memory_(&memory) {}
  Scratch(Scratch&& other) noexcept;
  Scratch& operator=(Scratch&&) = delete;
  ~Scratch() { release(); }

  /// What it held is lost. Throws Fault::TooLarge for more than 1 GiB.
  char* make_room(uint64_t bytes);

 private:
  void release();

  std::pmr::memory_resource* memory_;
  char* data_ = nullptr;
  size_t capacity_ = 0;
};

}  // namespace weft::columnar
