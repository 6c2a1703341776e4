#pragma once

#include "store/catalog/catalog.hpp"

namespace weft {

/// How long after the last try it is worth trying again to forget a table's retired names. Nothing if it has none.
/// Forgetting copies the names that stay, so it waits for a good share to be retired, unless room is short.
std::optional<Duration> forgetting_interval(const Catalog& catalog, const CatalogSnapshot& table, size_t most_columns);

/// The shortest such interval, which says that new names may soon be refused.
constexpr Duration kUrgentForgetting = 2 * kSecond;

}  // namespace weft
