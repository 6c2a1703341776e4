#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "columnar/file_bytes.hpp"

namespace weft::columnar {

enum class Codec : uint8_t { None, Snappy, Gzip, Zstd, Lz4Block, Lz4Frame };

/// Gives exactly `size` bytes, in `room` unless there is no codec. A size that `input` could never reach is refused
/// before any room is made.
std::string_view decompress(Codec codec, std::string_view input, uint64_t size, Scratch& room);

/// Replaces what `out` holds.
void compress_with_zstd(std::string_view input, std::string& out);

uint32_t crc32_of(std::string_view bytes);

}  // namespace weft::columnar
