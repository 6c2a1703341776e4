#pragma once

#include <atomic>
#include <optional>

#include "store/local/codec/block.hpp"
#include "store/local/scan/block_finder.hpp"

namespace weft {

/// A whole block, verified but not decoded.
struct CopiedBlock {
  BlockEntry entry;
  Buffer<char> bytes;
};

struct TileContent {
  ScanStep step;
  std::optional<CopiedBlock> copied;
  bool too_large = false;  ///< The tile outgrew its memory, so nothing of it is here.
};

/// What may stand in for the rows of a block that overlaps nothing.
struct Shortcuts {
  std::vector<Filter> filters;
  const Buckets* buckets = nullptr;
  /// Blocks that compaction made, of at least this many cells, are copied.
  size_t copy_from_cells = SIZE_MAX;
};

/// Reads a tile's blocks, drops what is hidden, and merges them. A damaged block is read from its twin. Thread-safe.
class TileReader {
 public:
  TileReader(const IndexedSelection& selection, const BlockFinder& finder, const HiddenCells& hidden,
             Shortcuts shortcuts)
      : selection_(selection), finder_(finder), hidden_(hidden), shortcuts_(std::move(shortcuts)) {}

  /// Gives up once it holds more than `most_bytes`, unless that is one block of numbers.
  [[nodiscard]] TileContent read(const Tile& tile, size_t most_bytes) const;

  [[nodiscard]] uint64_t blocks_read() const { return blocks_read_; }
  [[nodiscard]] uint64_t bytes_read() const { return bytes_read_; }

 private:
  /// The part of a block to read. Where that has more text than `most_bytes`, reading it gives nothing.
  struct Wanted {
    Box box;
    PositionRange columns;
    size_t most_bytes;
  };

  [[nodiscard]] Buffer<char> read_bytes(const ScanBlock& block, uint64_t offset, size_t size) const;
  [[nodiscard]] std::optional<TileContent> take_shortcut(const ScanBlock& block, const Box& box) const;
  [[nodiscard]] bool fails_filters(const BlockHead& head) const;
  [[nodiscard]] std::vector<Summary> summarize(const ScanBlock& block, const BlockHead& head) const;
  [[nodiscard]] CopiedBlock copy(const ScanBlock& block) const;
  [[nodiscard]] std::optional<Chunk> decode(const ScanBlock& block, const Wanted& wanted) const;
  [[nodiscard]] std::optional<Chunk> decode_from_twin(const ScanBlock& block, Wanted wanted, const Error& error) const;
  [[nodiscard]] std::optional<Chunk> gather(const ScanBlock& block, const Wanted& wanted) const;
  [[nodiscard]] std::optional<Chunk> read_block(const ScanBlock& block, const Wanted& wanted) const;

  const IndexedSelection& selection_;
  const BlockFinder& finder_;
  const HiddenCells& hidden_;
  Shortcuts shortcuts_;
  mutable std::atomic<uint64_t> blocks_read_ = 0;
  mutable std::atomic<uint64_t> bytes_read_ = 0;
};

}  // namespace weft
