#pragma once

#include "store/local/codec/integers.hpp"

namespace weft {

/// Appends doubles, given as their bits, all of which come back. The reader must know the runs.
void encode_floats(std::span<const uint64_t> bits, Runs runs, Effort effort, ByteWriter& out);
void decode_floats(ByteReader& in, Runs runs, std::span<uint64_t> bits);

}  // namespace weft
