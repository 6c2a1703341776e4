#pragma once

#include <algorithm>
#include <cstddef>

#include "store/model/chunk.hpp"

// Ways to cut a chunk that is sorted by (sensor, time).

namespace weft {

/// The first element that fails `before`, found in time that grows only with its distance from `first`.
template <typename Element, typename Before>
const Element* gallop(const Element* first, const Element* end, Before before) {
  ptrdiff_t stride = 1;
  while (stride < end - first && before(first[stride])) {
    first += stride;
    stride *= 2;
  }
  return std::partition_point(first, first + std::min(stride, end - first), before);
}

/// Calls `visit(sensor, first, end)` for each sensor's cells in a column.
template <typename Visit>
void for_each_sensor(const Chunk& chunk, const Column& column, Visit visit) {
  for (size_t first = 0, end = 0; first < column.size(); first = end) {
    const uint32_t row = column.rows[first];
    end = end_of_rows(column.rows, first, chunk.end_of_sensor(row));
    visit(chunk.sensors[row], first, end);
  }
}

/// Calls `visit(sensor, bucket, end_row)` for each sensor's rows in each bucket, for as long as that returns true.
/// `bucket_of` gives the TimeRange that holds a time.
template <typename BucketOf, typename Visit>
void for_each_bucket(const Chunk& chunk, BucketOf&& bucket_of, Visit visit) {
  const Time* const times = chunk.times.data();
  for (size_t row = 0; row < chunk.size();) {
    const uint32_t sensor = chunk.sensors[row];
    for (const size_t end = chunk.end_of_sensor(row); row < end;) {
      const TimeRange bucket = bucket_of(times[row]);
      row = gallop(times + row + 1, times + end, [&](Time time) { return time <= bucket.last; }) - times;
      if (!visit(sensor, bucket, static_cast<uint32_t>(row))) return;
    }
  }
}

}  // namespace weft
