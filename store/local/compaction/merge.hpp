#pragma once

#include "store/local/compaction/merge_plan.hpp"
#include "store/local/segment/segment_writer.hpp"
#include "store/local/write/contents.hpp"

namespace weft {

/// Streams a merge's cells into `writer`, less what tombstones and retention hide, and returns the new segments.
/// `snapshot` is the one that the merge was planned on.
std::vector<Segment> write_merge(Contents& contents, const Snapshot& snapshot, const Merge& merge, MemoryPool& memory,
                                 const std::stop_token& stop, SegmentWriter& writer);

}  // namespace weft
