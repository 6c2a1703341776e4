#include "store/local/codec/packing.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "store/disk/compression.hpp"
#include "store/model/buffer.hpp"
#include "store/model/vectorized.hpp"

namespace weft {
namespace {

constexpr size_t kFewNumbers = 8;   ///< Fewer are written as varints.
constexpr size_t kGroup = 8;        ///< So many numbers fill whole bytes at any width.
constexpr unsigned kMaxWidth = 56;  ///< Any such number can be read with one unaligned load.
constexpr uint8_t kPlanesTag = 64;  ///< Plus the number of planes. A lower tag is a width.
constexpr size_t kWidthSamples = 128;
constexpr size_t kPlaceBits = 10;  ///< About what it costs to say where an exception is.
constexpr size_t kWorthSplittingBytes = 128;

template <unsigned Width>
void pack_groups(const uint64_t* numbers, size_t groups, char* out) {
  for (; groups > 0; --groups, numbers += kGroup, out += Width) {
    std::array<uint64_t, Width / 8 + 2> words{};
#pragma GCC unroll 8
    for (unsigned i = 0; i < kGroup; ++i) {
      const uint64_t low = numbers[i] & ((uint64_t{1} << Width) - 1);
      const unsigned shift = i * Width % 64;
      words[i * Width / 64] |= low << shift;
      if (shift + Width > 64) words[i * Width / 64 + 1] |= low >> (64 - shift);
    }
    std::memcpy(out, words.data(), (Width + 7) / 8 * 8);
  }
}

template <unsigned Width>
void unpack_groups(const char* in, size_t groups, uint64_t* numbers) {
  for (; groups > 0; --groups, numbers += kGroup, in += Width) {
#pragma GCC unroll 8
    for (unsigned i = 0; i < kGroup; ++i) {
      uint64_t word = 0;
      std::memcpy(&word, in + i * Width / 8, sizeof word);
      numbers[i] = word >> (i * Width % 8) & ((uint64_t{1} << Width) - 1);
    }
  }
}

template <unsigned... Widths>
constexpr auto kernels(std::integer_sequence<unsigned, Widths...> /*widths*/) {
  return std::array{std::pair{&pack_groups<Widths + 1>, &unpack_groups<Widths + 1>}...};
}
constexpr auto kKernels = kernels(std::make_integer_sequence<unsigned, kMaxWidth>());

void write_low_bits(std::span<const uint64_t> numbers, unsigned width, ByteWriter& out) {
  if (width == 0) return;
  const auto kernel = kKernels[width - 1].first;
  char* const bytes = out.extend((numbers.size() * width + 7) / 8);
  const size_t groups = numbers.size() / kGroup;
  kernel(numbers.data(), groups, bytes);
  std::array<uint64_t, kGroup> tail{};
  std::ranges::copy(numbers.subspan(groups * kGroup), tail.begin());
  kernel(tail.data(), 1, bytes + groups * width);
}

void read_low_bits(ByteReader& in, unsigned width, std::span<uint64_t> numbers) {
  if (width == 0) return std::fill(numbers.begin(), numbers.end(), 0);
  const auto kernel = kKernels[width - 1].second;
  const std::string_view bytes = in.raw((numbers.size() * width + 7) / 8);
  // The kernel reads a word at a time, so the last bytes go through a padded copy.
  const size_t safe_groups = bytes.size() < 8 ? 0 : (bytes.size() - 8) / width;
  kernel(bytes.data(), safe_groups, numbers.data());
  std::array<char, 3 * kMaxWidth> tail_bytes{};
  std::array<uint64_t, 10 * kGroup> tail;  // At width 1, the last 9 bytes.
  bytes.substr(safe_groups * width).copy(tail_bytes.data(), tail_bytes.size());
  const std::span rest = numbers.subspan(safe_groups * kGroup);
  kernel(tail_bytes.data(), (rest.size() + kGroup - 1) / kGroup, tail.data());
  std::copy_n(tail.begin(), rest.size(), rest.begin());
}

WEFT_VECTORIZED unsigned widest(std::span<const uint64_t> numbers) {
  uint64_t all = 0;
  for (const uint64_t number : numbers) all |= number;
  return std::bit_width(all);
}

unsigned cheapest_width(std::span<const uint64_t> numbers, unsigned full_width) {
  std::array<uint32_t, 65> by_width{};
  size_t samples = 0;
  for (size_t i = 0, stride = numbers.size() / kWidthSamples | 1U; i < numbers.size(); i += stride, ++samples) {
    ++by_width[std::bit_width(numbers[i])];
  }
  unsigned best = std::min(full_width, kMaxWidth);
  size_t best_cost = SIZE_MAX;
  size_t exceptions = 0;
  size_t excess_bits = 0;
  for (unsigned width = full_width;; --width) {
    const size_t cost = samples * width + exceptions * kPlaceBits + excess_bits;
    if (width <= kMaxWidth && cost <= best_cost) {
      best = width;
      best_cost = cost;
    }
    if (width == 0) return best;
    exceptions += by_width[width];
    excess_bits += exceptions;
  }
}

/// Tests 64 numbers at a time, so that the only branch that is hard to foresee ends the loop over their exceptions.
WEFT_VECTORIZED size_t find_wider(std::span<const uint64_t> numbers, unsigned width, uint32_t* places) {
  constexpr size_t kBatch = 64;
  size_t found = 0;
  size_t done = 0;
  for (; done + kBatch <= numbers.size(); done += kBatch) {
    uint64_t wider = 0;
    for (uint64_t i = 0; i < kBatch; ++i) wider |= static_cast<uint64_t>(numbers[done + i] >> width != 0) << i;
    for (; wider != 0; wider &= wider - 1) places[found++] = done + std::countr_zero(wider);
  }
  for (; done < numbers.size(); ++done) {
    places[found] = done;
    found += static_cast<size_t>(numbers[done] >> width != 0);
  }
  return found;
}

WEFT_VECTORIZED void write_planes(std::span<const uint64_t> numbers, unsigned full_width, ByteWriter& out) {
  const unsigned planes = (full_width + 7) / 8;
  out.fixed<uint8_t>(kPlanesTag + planes);
  Buffer<char> plane(numbers.size());
  char* const bytes = plane.data();
  for (unsigned shift = 0; shift < planes * 8; shift += 8) {
    for (size_t i = 0; i < numbers.size(); ++i) bytes[i] = static_cast<char>(numbers[i] >> shift);
    compress({bytes, numbers.size()}, out);
  }
}

WEFT_VECTORIZED void add_plane(const char* bytes, unsigned shift, std::span<uint64_t> numbers) {
  for (size_t i = 0; i < numbers.size(); ++i) {
    numbers[i] = (shift == 0 ? 0 : numbers[i]) | uint64_t{static_cast<uint8_t>(bytes[i])} << shift;
  }
}

void read_planes(ByteReader& in, unsigned planes, std::span<uint64_t> numbers) {
  expect(planes <= 8, "at most 8 byte planes");
  if (planes == 0) std::ranges::fill(numbers, 0);
  Buffer<char> plane(numbers.size());
  for (unsigned shift = 0; shift < planes * 8; shift += 8) {
    decompress(in, plane);
    add_plane(plane.data(), shift, numbers);
  }
}

/// False, having written nothing, if most numbers would be exceptions.
bool write_bit_packed(std::span<const uint64_t> numbers, unsigned width, unsigned full_width, ByteWriter& out) {
  Buffer<uint32_t> places;
  if (width < full_width) {
    places.resize(numbers.size());
    places.resize(find_wider(numbers, width, places.data()));
    if (places.size() > numbers.size() / 2) return false;
  }
  out.fixed<uint8_t>(width);
  write_low_bits(numbers, width, out);
  out.varint(places.size());
  pack_places(places, Effort::Quick, out);
  Buffer<uint64_t> high_bits(places.size());
  std::ranges::transform(places, high_bits.begin(), [&](uint32_t place) { return numbers[place] >> width; });
  pack(high_bits, Effort::Quick, out);
  return true;
}

}  // namespace

void pack(std::span<const uint64_t> numbers, Effort effort, ByteWriter& out) {
  if (numbers.size() < kFewNumbers) {
    for (const uint64_t number : numbers) out.varint(number);
    return;
  }
  const size_t start = out.size();
  const unsigned full_width = widest(numbers);
  if (!write_bit_packed(numbers, cheapest_width(numbers, full_width), full_width, out) &&
      !write_bit_packed(numbers, std::min(full_width, kMaxWidth), full_width, out)) {
    return write_planes(numbers, full_width, out);
  }
  const size_t packed_bytes = out.size() - start;
  if (effort == Effort::Quick || packed_bytes < kWorthSplittingBytes) return;
  ByteWriter planes;
  write_planes(numbers, full_width, planes);
  // Planes are slower to read, so they must save a tenth, or 0.4 bits a number.
  if (planes.size() + std::min(packed_bytes / 10, numbers.size() / 20) < packed_bytes) {
    out.truncate(start);
    out.raw(planes.view());
  }
}

void unpack(ByteReader& in, std::span<uint64_t> numbers) {
  if (numbers.size() < kFewNumbers) {
    for (uint64_t& number : numbers) number = in.varint();
    return;
  }
  const unsigned width = in.fixed<uint8_t>();
  if (width >= kPlanesTag) return read_planes(in, width - kPlanesTag, numbers);
  expect(width <= kMaxWidth, "a width of at most 56 bits");
  read_low_bits(in, width, numbers);
  Buffer<uint32_t> places(in.varint_up_to(numbers.size() / 2));
  unpack_places(in, places, numbers.size());
  Buffer<uint64_t> high_bits(places.size());
  unpack(in, high_bits);
  for (size_t i = 0; i < places.size(); ++i) numbers[places[i]] |= high_bits[i] << width;
}

void pack_places(std::span<const uint32_t> places, Effort effort, ByteWriter& out) {
  Buffer<uint64_t> gaps(places.size());
  uint32_t next = 0;
  for (size_t i = 0; i < places.size(); ++i) {
    gaps[i] = places[i] - next;
    next = places[i] + 1;
  }
  pack(gaps, effort, out);
}

void unpack_places(ByteReader& in, std::span<uint32_t> places, size_t end) {
  Buffer<uint64_t> gaps(places.size());
  unpack(in, gaps);
  uint64_t next = 0;
  for (size_t i = 0; i < places.size(); ++i) {
    expect(gaps[i] < end - next, "a place inside the block");
    places[i] = next + gaps[i];
    next += gaps[i] + 1;
  }
}

}  // namespace weft
