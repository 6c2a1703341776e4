#pragma once

#include <string_view>

#include "tools/benchmark/load/reading.hpp"

namespace weft::load {

/// Runs the named generator. The same arguments give the same readings, and no cell is written twice.
/// Throws std::invalid_argument for an unknown name.
void run_generator(std::string_view name, const Extent& extent, const ReadingSink& sink);

}  // namespace weft::load
