#pragma once

#include <string>
#include <vector>

#include "store/model/batch.hpp"

namespace weft {

/// Writes a batch's rows as line protocol in nanoseconds, which carries every reading exactly.
class LineWriter {
 public:
  /// `batch` outlives this, unchanged.
  explicit LineWriter(const Batch& batch);

  void append(const Batch::Row& row, std::string& out);

 private:
  const Batch& batch_;
  std::vector<std::string> series_;  ///< By sensor slot: `table,tags`.
  std::vector<std::string> keys_;    ///< By column slot: `,key=`.
  std::vector<size_t> room_bytes_;   ///< By layout: what its keys and numbers may take.
  std::string line_;
};

}  // namespace weft
