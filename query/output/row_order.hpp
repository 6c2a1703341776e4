#pragma once

#include "store/table_view.hpp"

namespace weft {

/// The row numbers of a chunk that ascends by (sensor, time), in ascending `order`.
Buffer<uint32_t> rows_in_order(const Chunk& chunk, KeyOrder order);

/// The same for rows in any order, by their times alone. Those of one time keep their order.
Buffer<uint32_t> rows_by_time(const Buffer<Time>& times);

}  // namespace weft
