#pragma once

#include <cstdint>
#include <span>

#include "store/disk/bytes.hpp"

namespace weft {

/// A flush is quick, since ingest waits for it. Compaction is thorough, since what it writes stays.
enum class Effort { Quick, Thorough };

/// Appends numbers that are mostly small: bit-packed with a list of those that do not fit, or, if that is thorough
/// and clearly smaller, split into bytes for zstd. The reader must know how many there are.
void pack(std::span<const uint64_t> numbers, Effort effort, ByteWriter& out);
void unpack(ByteReader& in, std::span<uint64_t> numbers);

/// Appends ascending places as their gaps.
void pack_places(std::span<const uint32_t> places, Effort effort, ByteWriter& out);
/// The places ascend strictly, and are below `end`.
void unpack_places(ByteReader& in, std::span<uint32_t> places, size_t end);

}  // namespace weft
