#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "store/local/memtable/box.hpp"
#include "store/local/memtable/memtable.hpp"
#include "store/local/segment/segment.hpp"

// A scan cuts its selection into tiles: rectangles of sensors and times, in key order, each small enough to decode
// and merge in memory. One mechanism thus serves either order, from either stored table, in either direction.

namespace weft {

/// A block that a scan may have to read: one of a segment's, or sorted rows of a memtable.
struct ScanBlock {
  Box box;
  uint64_t generation = 0;
  uint32_t decoded_bytes = 0;   ///< Of the selected columns.
  uint32_t selected_bytes = 0;  ///< A guess at how much of that the selected rows are.
  const Segment* segment = nullptr;
  KeyOrder copy = KeyOrder::BySensor;
  BlockEntry entry;
  const Memtable* memtable = nullptr;
  std::span<const RowRun> runs;  ///< Its rows are those of these that are in its box.
};

struct Tile {
  Box box;
  std::vector<const ScanBlock*> blocks;  ///< All that reach into the box.
  PositionRange columns;                 ///< All of them, unless its one row had to be split.
  bool is_oversized_row = false;         ///< Its one row proved too large for a tile's usual share.

  /// A guess at the size of its rows.
  [[nodiscard]] size_t selected_bytes() const;
  /// The part in `range` of `axis`, shrunk to what its blocks cover.
  [[nodiscard]] Tile slice(KeyOrder axis, CutRange range) const;
};

/// Splits a tile wherever no block spans a time.
std::vector<Tile> split_by_time(Tile whole, bool descending);

/// Cuts tiles into smaller ones, in key order, as they are asked for.
class TileCutter {
 public:
  /// Each of `wholes` is used up before the next.
  TileCutter(std::vector<Tile> wholes, KeyOrder order, bool descending, size_t most_bytes);

  std::optional<Tile> next();
  /// Takes back a tile that proved too large, to give it out again in two halves, before all others.
  void halve(const Tile& tile);
  /// The same for a tile of one row, by its columns.
  void halve_columns(const Tile& tile);
  /// Takes back a tile, to give it out again before all others.
  void put_back(Tile tile) { returned_.push_back(std::move(tile)); }

 private:
  /// Cuts along one axis.
  class Sweep {
   public:
    Sweep(Tile whole, KeyOrder axis, bool descending, size_t most_bytes);
    std::optional<Tile> next();

   private:
    /// Mirrored if descending, so that the sweep always runs upwards. Mirroring twice changes nothing.
    [[nodiscard]] CutRange mirrored(CutRange range) const {
      return descending_ ? CutRange{~range.last, ~range.first} : range;
    }
    /// Where the block lies along the axis, mirrored likewise.
    [[nodiscard]] CutRange reach(const ScanBlock& block) const;

    KeyOrder axis_;
    bool descending_;
    size_t most_bytes_;
    Tile open_;                              ///< The blocks that the sweep has met and not yet passed.
    std::vector<const ScanBlock*> waiting_;  ///< The next to be met is last.
    int64_t position_ = INT64_MIN;
  };

  KeyOrder order_;
  bool descending_;
  size_t most_bytes_;
  std::vector<Tile> wholes_;    ///< The next is last.
  std::optional<Sweep> major_;  ///< Along the order's first key.
  std::optional<Sweep> minor_;  ///< Within one sensor, or one time.
  std::vector<Tile> returned_;
};

}  // namespace weft
