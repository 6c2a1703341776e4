#pragma once

#include <functional>
#include <vector>

#include "store/local/segment/manifest.hpp"

namespace weft {

/// Segments of one table to be written anew. No segment outside them overlaps one of them and lies between their
/// generations, so the result may take the highest.
struct Merge {
  Segments inputs;                 ///< By ascending generation.
  std::vector<TimeRange> windows;  ///< Each gives at most one segment.
};

struct MergeRules {
  /// Whether a segment that overlaps others has waited long enough for more to come.
  std::function<bool(const Segment&)> is_settled;
  /// Whether a segment has to be written anew, even alone.
  std::function<bool(const Segment&)> is_due;
  bool fully = false;                   ///< Leave one compacted segment in each window.
  uint64_t segment_bytes = UINT64_MAX;  ///< Windows widen only up to this size.
  uint64_t most_bytes = UINT64_MAX;     ///< A merge of more is cut down to its newest inputs.
};

/// Merges seldom: a cell is written again about once for each thirtyfold growth of its window.
/// A segment that cannot be read is merged with no other, and keeps older ones apart from newer.
/// A window is as wide as it can be without holding very many cells, so years of slow readings are a few segments.
std::vector<Merge> plan_merges(const Segments& segments, const MergeRules& rules);

/// The windows into which these segments would be merged.
std::vector<TimeRange> windows_for_merging(const Segments& segments, uint64_t segment_bytes);

}  // namespace weft
