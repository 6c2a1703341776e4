#pragma once

#include <optional>
#include <vector>

#include "store/local/scan/snapshot.hpp"
#include "store/local/scan/tiles.hpp"

namespace weft {

/// Finds the blocks that may hold cells of a selection, and which stored table has to decode less for it.
class PieceFinder {
 public:
  PieceFinder(const Snapshot& snapshot, const PlacedSelection& selection, IndexCache& indexes)
      : snapshot_(snapshot), selection_(selection), indexes_(indexes) {}

  struct Estimate {
    double work = 0;  ///< In decoded bytes.
    size_t pieces = 0;
  };
  /// What reading `via` costs, for rows that are wanted in `order`, `tile_bytes` at a time.
  [[nodiscard]] Estimate estimate(KeyOrder via, KeyOrder order, size_t tile_bytes) const;

  /// Appends the segment's pieces in `via`, or in its twin if that one's index is damaged.
  void find(const Segment& segment, KeyOrder via, std::vector<Piece>& pieces) const;
  /// The same with no second try. Throws Fault::Corrupt.
  void find_strictly(const Segment& segment, KeyOrder via, std::vector<Piece>& pieces) const;
  /// The places in the selection of the sensors from one to another, in name order.
  [[nodiscard]] SensorRange places_between(SensorId first, SensorId last) const;

 private:
  const Snapshot& snapshot_;
  const PlacedSelection& selection_;
  IndexCache& indexes_;
};

}  // namespace weft
