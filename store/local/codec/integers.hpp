#pragma once

#include <cstdint>
#include <span>

#include "store/local/codec/packing.hpp"

namespace weft {

/// The lengths of the stretches of an array that each belong to one sensor. None is 0, and they sum to its size.
using Runs = std::span<const uint32_t>;

/// Appends 64-bit integers, each coded against its run's previous ones. Arithmetic wraps, so any bits come back.
/// The reader must know the runs.
void encode_integers(std::span<const uint64_t> values, Runs runs, Effort effort, ByteWriter& out);
void decode_integers(ByteReader& in, Runs runs, std::span<uint64_t> values);

/// The same for times, which if it is thorough are coded against their sensors' clocks. `decode_integers` reads them.
void encode_times(std::span<const uint64_t> times, Runs runs, Effort effort, ByteWriter& out);

/// The same for one run.
void encode_integers(std::span<const uint64_t> values, Effort effort, ByteWriter& out);
void decode_integers(ByteReader& in, std::span<uint64_t> values);

}  // namespace weft
