#pragma once

#include <bit>
#include <cstdint>
#include <cstring>

// Eight bytes of padded text at a time. A set of marks has the top bit of each marked byte; only the first is sure.

namespace weft {

static_assert(std::endian::native == std::endian::little);

constexpr uint64_t each_byte(unsigned char byte) { return 0x0101010101010101U * byte; }

inline uint64_t word_at(const char* text) {
  uint64_t word = 0;
  std::memcpy(&word, text, sizeof word);
  return word;
}

constexpr uint64_t marks_below(uint64_t word, char byte) { return (word - each_byte(byte)) & ~word & each_byte(0x80); }
constexpr uint64_t marks_of(uint64_t word, char byte) { return marks_below(word ^ each_byte(byte), 1); }

/// The first byte from `text` on that `marks_in` marks in its word. It must mark zero bytes.
inline const char* first_marked(const char* text, auto marks_in) {
  for (;; text += sizeof(uint64_t)) {
    if (const uint64_t marks = marks_in(word_at(text))) return text + std::countr_zero(marks) / 8;
  }
}

}  // namespace weft
