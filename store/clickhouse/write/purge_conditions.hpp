#pragma once

#include "store/clickhouse/catalog/erasure.hpp"

// What a purge drops, as conditions in SQL of bounded length that together match it.

namespace weft::clickhouse {

/// The cells in a range that are older than `version`. `key` is what they have in `tbl`.
std::vector<std::string> cells_in(std::string_view key, const NamedRange& range, Version version);
/// The same for a tombstone whose spans each reach back to the start of time.
std::vector<std::string> cells_under_spans(std::string_view key, const Tombstone& tombstone, const TableCatalog& table,
                                           Version version);

}  // namespace weft::clickhouse
