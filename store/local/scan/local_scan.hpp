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
  /// Like `next`, for those who asked for copies.
  std::optional<TileContent> next_content();
  [[nodiscard]] ScanCost cost() const override;

 private:
  /// Tiles that are read together.
  struct Round {
    Reservation memory;
    std::vector<Tile> tiles;
    std::vector<TileContent> contents;
    std::optional<ParallelTasks> tasks;  ///< None if the tiles are too small to be worth waking a thread.
  };

  void plan(const ScanRequest& request);
  void add_unflushed(KeyOrder order);
  /// Null at the end, or if there is no memory for a round that is not `needed` yet.
  std::unique_ptr<Round> start_round(Reservation memory, bool needed);
  void finish_round(Round& round);
  /// The most that the reader may hold of a tile, and what to reserve for it.
  [[nodiscard]] size_t most_bytes(const Tile& tile) const;
  [[nodiscard]] size_t needed_bytes(const Tile& tile) const;
  /// Has a tile that proved too large read in some other way.
  void read_otherwise(Tile tile);

  Snapshot snapshot_;
  IndexedSelection selection_;
  HiddenCells hidden_;
  PieceFinder finder_;
  TileReader reader_;
  std::stop_token stop_;
  bool may_split_rows_;
  size_t tile_bytes_;
  size_t ahead_bytes_ = 0;  ///< Grows, so that a scan that is soon abandoned has done little.
  Reservation plan_memory_;
  MemoryPool& memory_;
  KeyOrder via_ = KeyOrder::BySensor;
  uint64_t blocks_ = 0;
  std::vector<Buffer<RowRun>> unflushed_runs_;
  std::vector<Piece> pieces_;
  std::optional<TileCutter> cutter_;
  std::unique_ptr<Round> current_;
  size_t given_ = 0;  ///< How many of its contents.
  size_t rounds_ = 0;
  std::unique_ptr<Round> coming_;
};

}  // namespace weft
