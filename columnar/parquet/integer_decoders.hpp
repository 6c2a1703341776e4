#pragma once

#include <cstdint>
#include <string_view>

// Each gives the next number when asked, and throws Fault::Invalid if its bytes have none.

namespace weft::columnar {

/// Parquet's RLE encoding: runs of one number, between runs of packed ones.
class RleDecoder {
 public:
  RleDecoder() = default;
  RleDecoder(std::string_view bytes, unsigned bits);

  uint32_t next() {
    if (left_ == 0) start_run();
    --left_;
    return is_packed_ ? next_packed() : repeated_;
  }

 private:
  void start_run();
  uint32_t next_packed();

  std::string_view bytes_;
  unsigned bits_ = 0;
  uint64_t left_ = 0;  ///< In this run.
  bool is_packed_ = false;
  uint32_t repeated_ = 0;
  std::string_view packed_;
  uint64_t next_bit_ = 0;
};

/// Parquet's DELTA_BINARY_PACKED. Sums wrap, so the low half of each is right for 32-bit numbers too.
class DeltaDecoder {
 public:
  DeltaDecoder() = default;
  explicit DeltaDecoder(std::string_view bytes);

  uint64_t next();
  /// The bytes after its last number. Call it before `next`.
  [[nodiscard]] std::string_view following() const;

 private:
  void start_miniblock();

  std::string_view bytes_;
  uint64_t miniblocks_ = 0;  ///< In a block.
  uint64_t miniblock_size_ = 0;
  uint64_t left_ = 0;
  bool is_first_ = true;
  uint64_t last_ = 0;
  uint64_t least_delta_ = 0;
  std::string_view widths_;  ///< Of this block's later miniblocks.
  unsigned bits_ = 0;
  uint64_t left_in_miniblock_ = 0;
  std::string_view packed_;
  uint64_t next_bit_ = 0;
};

}  // namespace weft::columnar
