#pragma once

#include "store/clickhouse/server/database.hpp"

namespace weft::clickhouse {

/// About how long a purge's text may grow. ZooKeeper holds it, and takes a megabyte at most.
constexpr size_t kPurgeBytes = 32 * kKiB;

/// Has the servers drop, in their own time, the rows of a table that meet any of `conditions`.
void purge_rows(Database& database, std::string_view table, std::span<const std::string> conditions,
                const std::stop_token& stop);
/// The same for both stored tables.
void purge_cells(Database& database, std::span<const std::string> conditions, const std::stop_token& stop);
/// Whether no replica has a cell that meets any of `conditions`. False while one is down.
bool are_gone_everywhere(Database& database, std::span<const std::string> conditions, const std::stop_token& stop);
/// Returns when the servers have few purges left to do.
void wait_for_short_purge_queue(Database& database, const std::stop_token& stop);
/// On a single server, waits for purges and merges each table.
void merge_tables(Database& database);

}  // namespace weft::clickhouse
