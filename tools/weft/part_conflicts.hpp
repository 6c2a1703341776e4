#pragma once

#include "ingest/write_options.hpp"
#include "tools/weft/unpacking.hpp"

namespace weft {

/// Throws Fault::Invalid if two of the parts give a cell different values, and `options` do not allow that.
/// Passes over what is wrong within one part, which its import will tell of.
void refuse_conflicts(Unpacked& unpacked, const WriteOptions& options);

}  // namespace weft
