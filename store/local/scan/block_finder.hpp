#pragma once

#include <optional>
#include <vector>

#include "store/local/scan/hidden_cells.hpp"

namespace weft {

/// Finds the blocks that may hold cells of a selection, and which stored table has to decode less for it.
class BlockFinder {
 public:
  BlockFinder(const Snapshot& snapshot, const IndexedSelection& selection, const HiddenCells& hidden,
              IndexCache& indexes)
      : snapshot_(snapshot),
        selection_(selection),
        columns_(ColumnSet::of(selection.columns)),
        hidden_(hidden),
        indexes_(indexes) {}

  struct Route {
    KeyOrder via;
    size_t blocks = 0;
    double work = 0;  ///< In decoded bytes.
  };
  /// The stored table that `request` names, or else the cheaper, for rows that are taken `tile_bytes` at a time.
  [[nodiscard]] Route choose_route(const ScanRequest& request, size_t tile_bytes) const;

  /// Appends the segment's blocks in `via`, or in its twin if that one's index is damaged.
  /// It stops once those that it has found decode to more than `most_bytes`.
  void find(const Segment& segment, KeyOrder via, std::vector<ScanBlock>& blocks, size_t most_bytes = SIZE_MAX) const;
  /// The same, but it throws if the index in `via` is damaged.
  void find_without_twin(const Segment& segment, KeyOrder via, std::vector<ScanBlock>& blocks,
                         size_t most_bytes = SIZE_MAX) const;

 private:
  /// The positions in the selection of the sensors from one to another, in name order.
  [[nodiscard]] PositionRange positions_between(SensorId first, SensorId last) const;
  [[nodiscard]] ScanBlock block_of(const Segment& segment, KeyOrder via, const BlockEntry& entry,
                                   PositionRange sensors) const;
  /// Stops counting once the work is past `most_work`.
  [[nodiscard]] Route estimate(KeyOrder via, KeyOrder order, size_t tile_bytes, size_t most_work) const;

  const Snapshot& snapshot_;
  const IndexedSelection& selection_;
  ColumnSet columns_;
  const HiddenCells& hidden_;
  IndexCache& indexes_;
};

}  // namespace weft
