#include "store/local/scan/summaries.hpp"

#include <algorithm>

#include "store/model/stretches.hpp"

namespace weft {
namespace {

constexpr size_t kLeastCellsEach = 12;

/// Where each stretch of rows of one sensor and bucket ends; nothing if there are more than `most`.
std::vector<uint32_t> stretch_ends(const Chunk& chunk, KnownBuckets buckets, size_t most) {
  std::vector<uint32_t> ends;
  for_each_bucket(
      chunk, [&](Time time) { return buckets.of(time); },
      [&](uint32_t /*sensor*/, TimeRange /*bucket*/, uint32_t end_row) {
        ends.push_back(end_row);
        return ends.size() <= most;
      });
  if (ends.size() > most) return {};
  return ends;
}

}  // namespace

std::vector<Summary> summarize_rows(const Chunk& chunk, const Buckets& buckets) {
  size_t cells = 0;
  std::vector<ValueType> types;
  for (const Column& column : chunk.columns) {
    cells += column.size();
    if (types.emplace_back(column.uniform_type()) == ValueType::Null) return {};
  }
  if (cells == 0) return {};
  const std::vector<uint32_t> ends = stretch_ends(chunk, KnownBuckets(buckets), cells / types.size() / kLeastCellsEach);

  std::vector<Summary> summaries;
  summaries.reserve(ends.size() * types.size());
  std::vector<size_t> next_cells(types.size());
  uint32_t row = 0;
  for (const uint32_t end : ends) {
    for (size_t place = 0; place < types.size(); ++place) {
      const Column& column = chunk.columns[place];
      const size_t first = next_cells[place];
      next_cells[place] = end_of_rows(column.rows, first, end);
      if (next_cells[place] == first) continue;
      summaries.push_back({chunk.sensors[row], column.position, chunk.times[row], {}});
      summaries.back().totals.add(types[place], std::span(column.bits).subspan(first, next_cells[place] - first));
    }
    row = end;
  }
  return summaries;
}

}  // namespace weft
