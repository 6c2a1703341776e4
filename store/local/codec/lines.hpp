#pragma once

#include "store/local/codec/integers.hpp"
#include "store/model/buffer.hpp"

// A difference between two jittery times holds the jitter of both. A distance from the clock's own line holds one.

namespace weft {

/// Straight lines through a series. Each covers some of one run's values, and ends where the sensor's clock jumps.
struct Lines {
  Buffer<uint64_t> lengths;  ///< By line: how many values it covers.
  Buffer<uint64_t> starts;   ///< By line: where it stands before its first tick.
  Buffer<uint64_t> periods;  ///< By line: how far it rises a tick, in 4096ths.
  Buffer<uint64_t> ticks;    ///< By value: how many since the one before. It is 2 after a lost reading.
};

/// Whether a run keeps to a period, with jitter that does not add up.
bool follows_a_line(std::span<const uint64_t> run);

/// Also sets each value's offset from its line. Any values come back, however badly they fit.
Lines fit_lines(std::span<const uint64_t> values, Runs runs, std::span<uint64_t> offsets);
/// Makes offsets values again. Throws Fault::Corrupt unless the lines cover them exactly.
void add_lines(const Lines& lines, std::span<uint64_t> offsets);

}  // namespace weft
