#pragma once

#include "store/store.hpp"

namespace weft {

/// Copies to `missed` what is news in a replayed message: the cells that are dated after `seen_until`, and that `store`
/// has no value for. Throws if the store cannot be read.
void copy_missed_readings(const Batch& replayed, Time seen_until, Store& store, Batch& missed);

}  // namespace weft
