#pragma once

#include <span>
#include <string_view>

#include "store/disk/bytes.hpp"

namespace weft {

/// Appends `bytes`, through zstd if that is smaller. The reader must know their length.
void compress(std::string_view bytes, ByteWriter& out);
/// Fills `bytes` exactly.
void decompress(ByteReader& in, std::span<char> bytes);

}  // namespace weft
