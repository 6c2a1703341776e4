#pragma once

#include <memory>
#include <vector>

#include "store/local/scan/local_view.hpp"
#include "store/local/segment/segment_writer.hpp"
#include "store/local/state/disk_reserve.hpp"

namespace weft {

struct CopyResources {
  std::shared_ptr<OpenFiles> files;
  DiskReserve& reserve;
  ViewMaker views;
  size_t budget_bytes;
};

/// Cells to be stored under other ids. The two selections are alike but for one sensor, or one column.
struct RenamedCopy {
  Selection from;
  Selection to;
  bool may_collide = false;  ///< Whether `to` has cells.
};

/// Writes the view's readings and lasting summaries again, less those for which `copy.to` has its own. So it does not
/// matter which generation the result gets.
std::vector<Segment> write_renamed_copy(const LocalView& view, const RenamedCopy& copy, const CopyResources& resources,
                                        SegmentWriter& writer);

}  // namespace weft
