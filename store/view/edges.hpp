#pragma once

#include <functional>

#include "store/catalog/table_catalog.hpp"

namespace weft {

/// Keeps, of each sensor and column, the `versions` cells nearest to `end`.
void keep_edge(Chunk& chunk, EdgeRequest::End end, uint32_t versions);

/// Scans inwards from the asked end, for ever fewer sensors, until each has its versions of all its columns.
Chunk search_edge(const EdgeRequest& request, const TableCatalog& table, MemoryPool& memory,
                  const std::function<std::unique_ptr<Scan>(ScanRequest)>& scan);

}  // namespace weft
