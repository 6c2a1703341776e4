#pragma once

#include "store/local/scan/snapshot.hpp"
#include "store/local/scan/tiles.hpp"

namespace weft {

/// The tombstones that bear on one scan. Thread-safe.
class HiddenCells {
 public:
  /// `hidden` acts on top of the snapshot's own tombstones.
  HiddenCells(const Snapshot& snapshot, const IndexedSelection& selection, Tombstones hidden);

  /// Those that may hide some of a block.
  [[nodiscard]] std::vector<const Tombstone*> over(const ScanBlock& block) const;
  /// Whether they hide all the selected cells that a segment may have in `box`, so that damage there costs nothing.
  [[nodiscard]] bool covers(const Segment& segment, const Box& box) const;

 private:
  const Snapshot& snapshot_;
  const IndexedSelection& selection_;
  Tombstones tombstones_;
};

/// The same for any cells of a segment. It reads no block.
bool hide_all(const Tombstones& tombstones, const TableState& table, const Segment& segment, const Selection& cells);

}  // namespace weft
