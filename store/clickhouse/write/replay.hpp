#pragma once

#include "store/clickhouse/catalog/shared_catalog.hpp"

namespace weft::clickhouse {

/// Makes a batch from the log fit to be inserted, however old it is. It takes out the cells that have been deleted
/// since, as queries stop hiding those after a purge, and announces again the names that a snapshot has left out.
void prepare_replay(Database& database, SharedCatalog& catalog, InsertBatch& insert_batch);

}  // namespace weft::clickhouse
