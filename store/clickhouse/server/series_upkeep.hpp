#pragma once

#include "store/clickhouse/server/database.hpp"

// Keeps the table `series` true to the stored cells, where inserts alone do not.

namespace weft::clickhouse {

/// Gives it the series of cells that were stored before it was made, unless that has been done. It is safe to repeat.
void fill_series(Database& database);

/// Notes in it that the cells which meet any of `conditions` are gone. Each condition covers a range of times and all
/// versions up to some one.
void mark_purged(Database& database, std::span<const std::string> conditions, const std::stop_token& stop);
/// The condition on its rows that they stand for no cell any more.
std::string spent_series();

}  // namespace weft::clickhouse
