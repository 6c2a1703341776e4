#pragma once

#include "store/local/segment/segment.hpp"
#include "store/pinned_files.hpp"

// Damage that these find is also noted in the segment's files, so that compaction rebuilds them.

namespace weft {

/// Reads one copy through and verifies its checksums, decoding no cells.
CheckedPart check_copy(const Segment& segment, KeyOrder order);

/// Also decodes both copies, and compares their cells. Its memory is that of one block.
CheckedPart check_twins(const Segment& segment);

}  // namespace weft
