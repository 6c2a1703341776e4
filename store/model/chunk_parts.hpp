#pragma once

#include "store/model/chunk.hpp"

namespace weft {

/// Deals a chunk's rows into `count` parts, some of which may be empty. Each keeps its rows in their order.
std::vector<Chunk> split_chunk(const Chunk& chunk, std::span<const uint32_t> part_of_row, size_t count);
/// The rows of each part in turn.
Chunk join_chunks(std::vector<Chunk> parts);

}  // namespace weft
