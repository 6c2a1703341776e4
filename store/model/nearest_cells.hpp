#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "store/model/chunk.hpp"

namespace weft {

/// A sensor and a column, by their positions in a selection.
using Series = std::pair<uint32_t, uint32_t>;

/// A search for each series' cells nearest to one end of a time range.
struct NearestCells {
  /// What is still wanted. Its lists ascend.
  struct Rest {
    std::vector<uint32_t> sensors;
    std::vector<uint32_t> columns;
    TimeRange times;
  };
  /// Gives chunks in time order, from the wanted end. None is empty; nothing is the end.
  using NextChunk = std::function<std::optional<Chunk>()>;

  std::span<const Series> series;
  TimeRange times;
  bool newest = true;
  uint32_t count = 1;  ///< Of each series.
  bool numbers_only = false;
  /// How many chunks a scan gives before a narrower one is worth the blocks that it would decode again.
  size_t least_steps = 1;
  /// If set, is shown the cells as they are found, to count their memory.
  std::function<void(const Chunk&)> on_found;

  /// Scans inwards, for ever fewer sensors and columns, until each series has its cells. Those of type Null count.
  [[nodiscard]] Chunk find(const std::function<NextChunk(const Rest&)>& scan) const;
};

}  // namespace weft
