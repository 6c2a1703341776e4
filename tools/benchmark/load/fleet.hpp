#pragma once

#include "tools/benchmark/load/reading.hpp"

namespace weft::load {

/// Trucks that report to the tables `readings` and `diagnostics` every 10 s over a poor link. The columns, their
/// random walks and the rates of lost, late and incomplete reports follow the `iot` output of Timescale's TSBS.
void generate_fleet(const Extent& extent, const ReadingSink& sink);

}  // namespace weft::load
