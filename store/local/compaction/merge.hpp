#pragma once

#include "store/local/compaction/merge_plan.hpp"
#include "store/local/scan/local_view.hpp"
#include "store/local/segment/segment_writer.hpp"

namespace weft {

/// Streams all the segments of `inputs` into `writer`, less what tombstones and retention hide, and returns the new
/// ones: at most one for each window.
std::vector<Segment> write_merge(const Snapshot& inputs, std::span<const TimeRange> windows, const ViewMaker& views,
                                 size_t budget_bytes, const std::stop_token& stop, SegmentWriter& writer);

}  // namespace weft
