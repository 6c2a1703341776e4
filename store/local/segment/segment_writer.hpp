#pragma once

#include <optional>

#include "store/disk/folder.hpp"
#include "store/local/codec/packing.hpp"
#include "store/local/segment/segment.hpp"

namespace weft {

/// Writes segments, one after another, into a new pair of files. Unless `keep` is called, they are removed again.
class SegmentWriter {
 public:
  SegmentWriter(Folder& folder, uint64_t number, Effort effort);
  SegmentWriter(const SegmentWriter&) = delete;
  SegmentWriter& operator=(const SegmentWriter&) = delete;
  ~SegmentWriter();

  /// Adds the next block, in key order, to one copy of the open segment. The chunk's columns are known by id.
  void add_block(KeyOrder order, const Chunk& chunk, std::span<const SensorId> sensors);
  /// Likewise for a block that is encoded already.
  void add_block(KeyOrder order, const BlockEntry& entry, std::string_view bytes);
  /// Closes the open segment, whose two copies hold the same cells. Nothing if it has none.
  std::optional<Segment> end_segment();

  [[nodiscard]] uint64_t size_bytes() const { return copies_.by_sensor.size_bytes() + copies_.by_time.size_bytes(); }
  /// Syncs the files, but not their names. Their segments may then be read.
  void finish();
  /// Call it once a manifest names them.
  void keep() { kept_ = true; }

 private:
  struct Copy {
    uint64_t written_bytes = 0;
    ByteWriter unwritten;
    BlockIndex index;

    [[nodiscard]] uint64_t size_bytes() const { return written_bytes + unwritten.size(); }
  };

  void write_out(KeyOrder order, size_t least_bytes);

  Folder& folder_;
  Effort effort_;
  std::shared_ptr<SegmentFiles> files_;
  Twins<Copy> copies_;
  bool has_segments_ = false;
  bool kept_ = false;
};

}  // namespace weft
