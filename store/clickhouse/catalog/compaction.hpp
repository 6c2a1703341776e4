#pragma once

#include "store/clickhouse/catalog/shared_catalog.hpp"

// Keeps the table `catalog` from growing with its history. Any daemon may take either step, and stop anywhere in it.

namespace weft::clickhouse {

/// Inserts a snapshot of the entries that no insert can still be racing, unless the last one has them all or was made
/// less than `interval` ago.
void snapshot_catalog(Database& database, SharedCatalog& catalog, Duration interval, const std::stop_token& stop);
/// Has the servers drop the rows that the snapshot has replaced, once it is old enough to be on their disks.
void drop_replaced_rows(Database& database, const std::stop_token& stop);

}  // namespace weft::clickhouse
