#pragma once

#include <functional>

#include "store/catalog/table_catalog.hpp"

namespace weft {

/// How many cells would answer a request in full. The request and the table must outlive it.
class WantedCells {
 public:
  /// Positions in the request's selection.
  struct Lacking {
    std::vector<uint32_t> sensors;
    std::vector<uint32_t> columns;
  };

  WantedCells(const EdgeRequest& request, const TableState& table);
  [[nodiscard]] Lacking lacking_in(const Chunk& found) const;

 private:
  const Selection& selection_;
  const TableState& table_;
  std::vector<int64_t> by_sensor_;
  std::vector<int64_t> by_column_;
};

size_t text_bytes_of(const Chunk& chunk);
/// Makes every string empty.
void drop_text(Chunk& chunk);

/// Keeps, of each sensor and column, the `versions` cells nearest to `end`.
void keep_edge(Chunk& chunk, EdgeRequest::End end, uint32_t versions);

/// Scans inwards from the asked end, for ever fewer sensors and columns, until each has its versions of all its
/// columns. Throws Fault::TooLarge if they have more than `most_text_bytes`.
Chunk search_edge(const EdgeRequest& request, const TableState& table, MemoryPool& memory, size_t most_text_bytes,
                  const std::function<std::unique_ptr<Scan>(ScanRequest)>& scan);

}  // namespace weft
