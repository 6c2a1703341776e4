#pragma once

#include <vector>

#include "store/local/memtable/block_cuts.hpp"
#include "store/local/segment/segment_writer.hpp"

namespace weft {

/// Takes chunks of any size, in key order, and writes them as blocks of the right size.
class BlockCutter {
 public:
  BlockCutter(SegmentWriter& writer, KeyOrder file, KeyOrder order, size_t budget_bytes, ChunkIds ids)
      : writer_(writer), file_(file), order_(order), budget_bytes_(budget_bytes), ids_(ids) {}

  void add(Chunk chunk);
  /// Writes what it still holds.
  void write();

 private:
  [[nodiscard]] std::vector<Chunk> cut(const Chunk& chunk) const;

  SegmentWriter& writer_;
  KeyOrder file_;
  KeyOrder order_;
  size_t budget_bytes_;
  BlockWeights weights_{};
  ChunkIds ids_;
  std::vector<Chunk> held_;
  size_t held_weight_ = 0;
};

}  // namespace weft
