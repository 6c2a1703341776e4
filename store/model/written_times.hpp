#pragma once

#include <cstdint>
#include <vector>

#include "store/model/batch.hpp"

namespace weft {

struct WrittenTimes {
  uint32_t sensor;  ///< Its slot in the batch.
  TimeRange times;
};

/// Ranges that hold every row of `batch`. A sensor has several if its rows lie far apart, as a late one does.
std::vector<WrittenTimes> written_times(const Batch& batch);

}  // namespace weft
