#pragma once

#include "tools/benchmark/load/reading.hpp"

namespace weft::load {

// A house's thermometers, power sensors, energy meters and switches, a quarter of each. They report one column,
// `value`, to the table `state`. A step of the extent is 30 s, whatever the number of readings in it.

/// Each reports every 30 s by its own clock, which drifts, give or take 40 ms. About weekly it restarts in a new phase.
void generate_house(const Extent& extent, const ReadingSink& sink);
/// The same every 3 s.
void generate_dense_house(const Extent& extent, const ReadingSink& sink);
/// Each reports when its value changes, in bursts and lulls, timed to the microsecond.
void generate_changes(const Extent& extent, const ReadingSink& sink);

}  // namespace weft::load
