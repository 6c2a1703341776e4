#include "columnar/parquet/integer_encoders.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <utility>

namespace weft::columnar {
namespace {

/// A shorter run costs more than zstd makes of it packed.
constexpr size_t kLeastRun = 32;
constexpr size_t kMiniblocks = 4;
constexpr size_t kMiniblockSize = 32;
constexpr size_t kBlockSize = kMiniblocks * kMiniblockSize;

void append_varint(uint64_t number, std::string& out) {
  for (; number >= 0x80; number >>= 7U) out += static_cast<char>(number | 0x80U);
  out += static_cast<char>(number);
}

void append_zigzag(int64_t number, std::string& out) {
  append_varint(static_cast<uint64_t>(number) << 1U ^ static_cast<uint64_t>(number >> 63), out);
}

/// Pads them to a multiple of eight. `bits` is at most 56, or whole bytes.
template <typename Number>
void append_packed(std::span<const Number> numbers, unsigned bits, std::string& out) {
  const size_t start = out.size();
  const size_t size = (numbers.size() + 7) / 8 * bits;
  out.resize(start + size + sizeof(uint64_t));
  char* at = out.data() + start;
  if (bits % 8 == 0) {
    for (const uint64_t number : numbers) std::memcpy(std::exchange(at, at + bits / 8), &number, sizeof(number));
  } else {
    uint64_t pending = 0;
    unsigned pending_bits = 0;
    for (const uint64_t number : numbers) {
      pending |= number << pending_bits;
      pending_bits += bits;
      std::memcpy(at, &pending, sizeof(pending));
      at += pending_bits / 8;
      pending >>= pending_bits / 8 * 8;
      pending_bits %= 8;
    }
  }
  out.resize(start + size);
}

void append_packed_run(std::span<const uint32_t> numbers, unsigned bits, std::string& out) {
  if (numbers.empty()) return;
  append_varint((numbers.size() + 7) / 8 * 2 + 1, out);
  append_packed(numbers, bits, out);
}

/// `last` is the number before the block's.
void append_block(std::span<const uint64_t> numbers, uint64_t last, std::string& out) {
  std::array<uint64_t, kBlockSize> deltas{};
  int64_t least = INT64_MAX;
  for (size_t place = 0; place < numbers.size(); ++place) {
    deltas[place] = numbers[place] - std::exchange(last, numbers[place]);
    least = std::min(least, static_cast<int64_t>(deltas[place]));
  }
  for (size_t place = 0; place < numbers.size(); ++place) deltas[place] -= least;
  append_zigzag(least, out);
  const size_t widths = out.size();
  out.append(kMiniblocks, '\0');
  for (size_t first = 0; first < numbers.size(); first += kMiniblockSize) {
    const auto miniblock = std::span<const uint64_t>(deltas).subspan(first, kMiniblockSize);
    uint64_t any = 0;
    for (const uint64_t delta : miniblock) any |= delta;
    // In whole bytes zstd finds the deltas that repeat, as those of times do.
    const unsigned bits = any < 16 ? std::bit_width(any) : (std::bit_width(any) + 7) / 8 * 8;
    out[widths + first / kMiniblockSize] = static_cast<char>(bits);
    if (bits > 0) append_packed(miniblock, bits, out);
  }
}

}  // namespace

void append_rle_run(uint32_t number, size_t count, unsigned bits, std::string& out) {
  append_varint(count * 2, out);
  out.append(reinterpret_cast<const char*>(&number), (bits + 7) / 8);
}

void append_rle(std::span<const uint32_t> numbers, unsigned bits, std::string& out) {
  size_t written = 0;
  // Packed runs are of whole groups of eight, so a repeat can start only after one.
  for (size_t at = 0; at + kLeastRun <= numbers.size();) {
    size_t end = at + 1;
    if (numbers[at] == numbers[at + kLeastRun - 1]) {
      while (end < numbers.size() && numbers[end] == numbers[at]) ++end;
    }
    if (end - at < kLeastRun) {
      at += 8;
      continue;
    }
    append_packed_run(numbers.subspan(written, at - written), bits, out);
    append_rle_run(numbers[at], end - at, bits, out);
    written = at = end;
  }
  append_packed_run(numbers.subspan(written), bits, out);
}

void append_deltas(std::span<const uint64_t> numbers, std::string& out) {
  append_varint(kBlockSize, out);
  append_varint(kMiniblocks, out);
  append_varint(numbers.size(), out);
  append_zigzag(numbers.empty() ? 0 : static_cast<int64_t>(numbers[0]), out);
  for (size_t first = 1; first < numbers.size(); first += kBlockSize) {
    append_block(numbers.subspan(first, std::min(kBlockSize, numbers.size() - first)), numbers[first - 1], out);
  }
}

}  // namespace weft::columnar
