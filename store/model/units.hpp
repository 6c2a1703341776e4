#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>

namespace weft {

constexpr size_t kMostUnitBytes = 64;

/// What a table's values are measured in, by canonical column. In a change, an empty unit takes the column's away.
using Units = std::map<std::string, std::string, std::less<>>;

enum class UnitSource : uint8_t {
  Setting,
  Sender,  ///< It gives a unit only to a stored column that has none.
};

}  // namespace weft
