#pragma once

#include <deque>

#include "store/local/scan/tile_reader.hpp"

namespace weft {

/// Reads a snapshot tile by tile, several at once when they are large enough to be worth a second core.
class LocalScan final : public Scan {
 public:
  /// `hidden` acts on top of the snapshot's own tombstones.
  LocalScan(Snapshot snapshot, ScanMeans means, ScanRequest request, Tombstones hidden,
            size_t copy_from_cells = SIZE_MAX);

  std::optional<ScanStep> next() override;
  /// Like `next`, for those who asked for copies.
  std::optional<TileContent> next_content();
  [[nodiscard]] ScanCost cost() const override;

 private:
  void plan(const ScanRequest& request);
  void add_unflushed(KeyOrder order);
  /// False at the end.
  bool read_ahead();

  Snapshot snapshot_;
  PlacedSelection selection_;
  PieceFinder finder_;
  TileReader reader_;
  std::stop_token stop_;
  size_t tile_bytes_;
  size_t ahead_bytes_ = 0;  ///< Grows, so that a scan that is soon abandoned has done little.
  Reservation plan_memory_;
  Reservation tiles_memory_;
  KeyOrder via_ = KeyOrder::BySensor;
  uint64_t blocks_ = 0;
  std::vector<Buffer<KeyedRow>> unflushed_rows_;
  std::vector<Piece> pieces_;
  std::optional<TileCutter> cutter_;
  std::deque<TileContent> ready_;
};

}  // namespace weft
