#pragma once

#include <memory>

#include "store/local/scan/tile_reader.hpp"
#include "store/model/parallel.hpp"

namespace weft {

/// Reads a snapshot tile by tile. In a large scan, spare cores read the next tiles while the caller uses the last.
class LocalScan final : public Scan {
 public:
  /// `hidden` acts on top of the snapshot's own tombstones.
  LocalScan(Snapshot snapshot, ScanResources resources, ScanRequest request, Tombstones hidden,
            size_t copy_from_cells = SIZE_MAX);

  std::optional<ScanStep> next() override;
  /// Like `next`, but also gives the blocks that `copy_from_cells` lets a merge copy undecoded.
  std::optional<TileContent> next_content();
  [[nodiscard]] ScanCost cost() const override;

 private:
  /// Consecutive tiles that share one reservation, and are read in parallel.
  struct TileGroup {
    Reservation memory;
    std::vector<Tile> tiles;
    std::vector<TileContent> contents;
    std::optional<ParallelTasks> tasks;  ///< None if the tiles are too small to be worth waking a thread.
  };

  void plan(const ScanRequest& request);
  void add_unflushed(KeyOrder order);
  /// Null at the end. A group that only reads ahead is not `is_awaited`, and is null too if memory is short.
  std::unique_ptr<TileGroup> start_group(Reservation memory, bool is_awaited);
  /// Waits for its tiles. From the first that proved too large on, they go back to the cutter.
  void finish_group(TileGroup& group);
  /// The most that the reader may hold of a tile, and what to reserve for it.
  [[nodiscard]] size_t most_bytes(const Tile& tile) const;
  [[nodiscard]] size_t needed_bytes(const Tile& tile) const;
  /// Puts a tile that proved too large back in halves or, if it cannot be cut, with a claim to more memory.
  /// Throws Fault::TooLarge if it has had that already.
  void retry_oversized(Tile tile);

  Snapshot snapshot_;
  IndexedSelection selection_;
  HiddenCells hidden_;
  BlockFinder finder_;
  TileReader reader_;
  std::stop_token stop_;
  bool may_split_rows_;
  size_t tile_bytes_;
  size_t ahead_bytes_ = 0;  ///< Grows, so that a scan that is soon abandoned has done little.
  Reservation plan_memory_;
  MemoryPool& memory_;
  KeyOrder via_ = KeyOrder::BySensor;
  uint64_t total_blocks_ = 0;
  std::vector<Buffer<RowRun>> unflushed_runs_;
  std::vector<ScanBlock> blocks_;
  std::optional<TileCutter> cutter_;
  std::unique_ptr<TileGroup> current_;
  size_t contents_given_ = 0;  ///< Of `current_`.
  size_t groups_read_ = 0;
  std::unique_ptr<TileGroup> read_ahead_;
};

}  // namespace weft
