#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "store/model/batch.hpp"

namespace weft {

/// The start of a batch as a table, to show how a body was read. It points into the batch.
struct FirstRows {
  FirstRows(const Batch& batch, size_t most_rows, size_t most_columns);
  /// Of some of the batch's rows, which must outlive it too.
  FirstRows(const Batch& batch, std::span<const Batch::Row> shown, size_t most_columns);

  std::span<const Batch::Row> rows;
  std::vector<std::string_view> columns;  ///< In the order met.
  std::vector<std::vector<Value>> cells;  ///< By row and column; null where a row has none.
};

}  // namespace weft
