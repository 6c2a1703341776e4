#pragma once

#include "store/local/scan/snapshot.hpp"
#include "store/summary_view.hpp"
#include "store/view/tombstone.hpp"

namespace weft {

/// Times for which one segment's quick summaries of one width say all that there is, of the sensors that have them.
struct SummarySpan {
  std::shared_ptr<const Segment> segment;
  Duration width;
  TimeRange times;
};

/// Chooses the widest summaries that each lie in one of the request's buckets. Times at which other segments, memtables
/// or tombstones have a say are left to the readings. The spans ascend, and do not overlap.
std::vector<SummarySpan> plan_summaries(const Snapshot& snapshot, ScanResources resources, const Tombstones& hidden,
                                        const SummaryRequest& request);

/// Whether any of the segment's quick summaries could serve the request.
bool has_summaries_for(const Segment& segment, const SummaryRequest& request);

}  // namespace weft
