#pragma once

#include "store/clickhouse/mirror.hpp"
#include "store/view/tombstone.hpp"

// Conditions on a stored table, as SQL. Names become SQL here and nowhere else.

namespace weft::clickhouse {

/// Any bytes, as a string literal.
std::string literal(std::string_view bytes);
std::string time_literal(Time time);

/// The living cells of a selection, less those erased or under `hidden`'s tombstones without spans. To keep the text
/// short it may let in sensors and columns that are not selected.
std::string selected_cells(const KnownTable& table, const PlacedSelection& selection, const Tombstones& hidden);

/// Conditions of bounded length that together match exactly what an erasure hides.
std::vector<std::string> erased_cells(const KnownTable& table, const Erasure& erasure);

}  // namespace weft::clickhouse
