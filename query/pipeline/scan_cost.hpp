#pragma once

#include "store/table_view.hpp"

namespace weft {

/// The cost of both, by way of the stored table of the one that read more.
inline ScanCost operator+(const ScanCost& left, const ScanCost& right) {
  return {right.bytes_read >= left.bytes_read ? right.via : left.via,
          left.blocks_read + right.blocks_read,
          left.blocks_skipped + right.blocks_skipped,
          left.bytes_read + right.bytes_read,
          left.summaries_read + right.summaries_read,
          left.cells_summarized + right.cells_summarized};
}

}  // namespace weft
