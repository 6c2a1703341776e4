#pragma once

#include <map>
#include <optional>

#include "store/local/codec/block.hpp"
#include "store/local/segment/segment.hpp"
#include "store/local/summary/summarizer.hpp"

namespace weft {

/// Writes segments, one after another, into new pairs of files. Unless `keep` is called, they are removed again.
class SegmentWriter {
 public:
  /// Space comes back a pair at a time, so a pair takes no further segment once it nears `segment_bytes`.
  SegmentWriter(std::shared_ptr<OpenFiles> files, std::atomic<uint64_t>& next_file, uint64_t segment_bytes,
                Effort effort);
  SegmentWriter(const SegmentWriter&) = delete;
  SegmentWriter& operator=(const SegmentWriter&) = delete;
  ~SegmentWriter();

  /// Gives the segment that is about to start quick summaries. All its blocks of `by_sensor` have to come first.
  void summarize_next();
  /// Adds the next block, in key order, to one copy of the open segment.
  void add_block(KeyOrder order, const Chunk& chunk, ChunkIds ids);
  /// Likewise for a block that is encoded already.
  void add_block(KeyOrder order, const BlockEntry& entry, std::string_view bytes);
  /// Closes the open segment, whose two copies hold the same cells. Nothing if it has none.
  /// With a `summary_width`, its rows are lasting summaries.
  std::optional<Segment> end_segment(Duration summary_width = 0);

  /// Syncs the files, but not their names. Their segments may then be read.
  void finish();
  /// Call it once a manifest names them.
  void keep() { created_.clear(); }

 private:
  struct Copy {
    std::unique_ptr<File> file;
    uint64_t written_bytes = 0;
    ByteWriter unwritten;
    BlockIndex index;

    [[nodiscard]] uint64_t size_bytes() const { return written_bytes + unwritten.size(); }
  };

  /// Blocks of quick summaries that are not yet in the file. Their offsets count from the first.
  struct WaitingSummaries {
    ByteWriter blocks;
    BlockIndex index;
    uint32_t fields = 0;
  };

  void add_summaries(Duration width, const Chunk& rows, ChunkIds ids);
  void write_summaries(Duration width, WaitingSummaries waiting);
  void finish_summaries();
  void note_sensor(SensorId sensor);
  void write_out(KeyOrder order, size_t least_bytes);
  void start_pair();
  [[nodiscard]] uint64_t pair_bytes() const { return copies_.by_sensor.size_bytes() + copies_.by_time.size_bytes(); }

  std::shared_ptr<OpenFiles> open_;
  Folder& folder_;
  std::atomic<uint64_t>& next_file_;
  uint64_t full_pair_bytes_;
  Effort effort_;
  std::vector<FileName> created_;
  std::shared_ptr<SegmentFiles> files_;
  Twins<Copy> copies_;
  std::vector<SensorId> sensors_;  ///< Of the open segment, in name order.
  ColumnSet columns_;
  bool has_segments_ = false;
  std::optional<Summarizer> summarizer_;
  std::map<Duration, WaitingSummaries> waiting_summaries_;
  std::vector<QuickSummaries> quick_summaries_;
  Duration rise_reach_ = 0;
};

}  // namespace weft
