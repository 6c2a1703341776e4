#pragma once

#include <concepts>
#include <cstdint>

namespace weft {

// What the catalog calls things. A scan's chunks have positions in their selection instead, which are plain integers.

enum class TableId : uint32_t {};
enum class SensorId : uint32_t {};  ///< Within one view of one table.
enum class ColumnId : uint32_t {};  ///< Within one view of one table.

template <typename T>
concept CatalogId = std::same_as<T, TableId> || std::same_as<T, SensorId> || std::same_as<T, ColumnId>;

/// Ids are dense, so this can index an array.
template <CatalogId Id>
constexpr uint32_t number_of(Id id) {
  return static_cast<uint32_t>(id);
}

}  // namespace weft
