#pragma once

#include <cstdint>
#include <span>
#include <string>

namespace weft::columnar {

/// Parquet's RLE encoding of numbers that fit `bits`, from 1 to 32.
void append_rle(std::span<const uint32_t> numbers, unsigned bits, std::string& out);
/// The same for one number, `count` times.
void append_rle_run(uint32_t number, size_t count, unsigned bits, std::string& out);

/// Parquet's DELTA_BINARY_PACKED.
void append_deltas(std::span<const uint64_t> numbers, std::string& out);

}  // namespace weft::columnar
