#pragma once

#include <cstdint>
#include <optional>

#include "columnar/parquet/held_cells.hpp"

namespace weft::columnar {

struct ValueDictionary {
  Buffer<uint64_t> entries;  ///< As `HeldCells::values` are.
  Buffer<uint32_t> indices;  ///< Of each value's entry.
};

/// Nothing if too few of the values repeat.
std::optional<ValueDictionary> dictionary_of(const HeldCells& cells);

}  // namespace weft::columnar
