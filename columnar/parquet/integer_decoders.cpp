#include "columnar/parquet/integer_decoders.hpp"

#include <algorithm>
#include <utility>

#include "columnar/file_bytes.hpp"

namespace weft::columnar {
namespace {

constexpr std::string_view kNonsense = "a page's numbers make no sense";

uint64_t take_varint(std::string_view& bytes) {
  uint64_t number = 0;
  for (unsigned shift = 0;; shift += 7) {
    expect(shift < 64, kNonsense);
    const uint64_t byte = take<uint8_t>(bytes);
    number |= (byte & 0x7FU) << shift;
    if (byte < 0x80) return number;
  }
}

uint64_t take_zigzag(std::string_view& bytes) {
  const uint64_t number = take_varint(bytes);
  return number >> 1U ^ (0 - (number & 1U));
}

/// Some writers leave out the padding of the last run.
std::string_view take_at_most(std::string_view& bytes, uint64_t size) {
  return take(bytes, std::min<uint64_t>(size, bytes.size()));
}

uint64_t unpack(std::string_view packed, uint64_t first_bit, unsigned bits) {
  if (bits == 0) return 0;
  const unsigned shift = first_bit % 8;
  uint64_t number = 0;
  if (first_bit / 8 + 8 <= packed.size() && shift + bits <= 64) [[likely]] {
    number = load<uint64_t>(packed.substr(first_bit / 8)) >> shift;
  } else {
    const std::string_view bytes = slice(packed, first_bit / 8, (shift + bits + 7) / 8);
    bytes.copy(reinterpret_cast<char*>(&number), 8);
    number >>= shift;
    if (bytes.size() > 8) number |= uint64_t{load<uint8_t>(bytes, 8)} << (64 - shift);
  }
  return number & ~uint64_t{0} >> (64 - bits);
}

}  // namespace

RleDecoder::RleDecoder(std::string_view bytes, unsigned bits) : bytes_(bytes), bits_(bits) {
  expect(bits <= 32, kNonsense);
}

void RleDecoder::start_run() {
  while (left_ == 0) {
    const uint64_t header = take_varint(bytes_);
    expect(header <= UINT32_MAX, kNonsense);
    is_packed_ = (header & 1U) != 0;
    left_ = is_packed_ ? header / 2 * 8 : header / 2;
    if (is_packed_) {
      packed_ = take_at_most(bytes_, header / 2 * bits_);
      next_bit_ = 0;
    } else {
      repeated_ = unpack(take(bytes_, (bits_ + 7) / 8), 0, (bits_ + 7) / 8 * 8);
      expect(uint64_t{repeated_} >> bits_ == 0, kNonsense);
    }
  }
}

uint32_t RleDecoder::next_packed() { return unpack(packed_, std::exchange(next_bit_, next_bit_ + bits_), bits_); }

DeltaDecoder::DeltaDecoder(std::string_view bytes) : bytes_(bytes) {
  const uint64_t block_size = take_varint(bytes_);
  miniblocks_ = take_varint(bytes_);
  expect(
      block_size <= UINT32_MAX && miniblocks_ > 0 && miniblocks_ <= block_size && block_size % (8 * miniblocks_) == 0,
      kNonsense);
  miniblock_size_ = block_size / miniblocks_;
  left_ = take_varint(bytes_);
  last_ = take_zigzag(bytes_);
}

void DeltaDecoder::start_miniblock() {
  if (widths_.empty()) {
    least_delta_ = take_zigzag(bytes_);
    widths_ = take(bytes_, miniblocks_);
  }
  bits_ = take<uint8_t>(widths_);
  expect(bits_ <= 64, kNonsense);
  packed_ = take_at_most(bytes_, miniblock_size_ / 8 * bits_);
  left_in_miniblock_ = miniblock_size_;
  next_bit_ = 0;
}

uint64_t DeltaDecoder::next() {
  expect(left_-- > 0, "a page has too few values");
  if (std::exchange(is_first_, false)) return last_;
  if (left_in_miniblock_ == 0) start_miniblock();
  --left_in_miniblock_;
  return last_ += least_delta_ + unpack(packed_, std::exchange(next_bit_, next_bit_ + bits_), bits_);
}

std::string_view DeltaDecoder::following() const {
  DeltaDecoder rest = *this;
  for (uint64_t done = 1; done < left_; done += miniblock_size_) rest.start_miniblock();
  return rest.bytes_;
}

}  // namespace weft::columnar
