#pragma once

#include "store/clickhouse/server/database.hpp"

namespace weft::clickhouse {

/// About how long a purge's text may grow. ZooKeeper holds it, and takes a megabyte at most.
constexpr size_t kPurgeBytes = 32 * kKiB;

/// Has the servers drop, in their own time, the stored cells that meet any of `conditions`.
void purge_cells(Database& database, std::span<const std::string> conditions, const std::stop_token& stop);
/// On a single server, waits for purges and merges each stored table.
void merge_tables(Database& database);

}  // namespace weft::clickhouse
