#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "store/model/chunk.hpp"

namespace weft {

/// A rectangle of a result: some groups (or sensors, where nothing is grouped) over some time.
struct Slice {
  std::span<const uint32_t> groups;  ///< Ascending.
  TimeRange times;                   ///< Whole buckets, where there are buckets.

  [[nodiscard]] bool empty() const { return groups.empty() || times.empty(); }
  [[nodiscard]] bool has_groups_of(const Slice& other) const {
    return groups.data() == other.groups.data() && groups.size() == other.groups.size();
  }
};

/// What a stage passes on: some rows of a result, and where in it they lie.
struct Part {
  Slice slice;  ///< Holds the chunk's rows.
  Chunk chunk;  ///< Sorted by (group, time). It may be empty.
};

/// One step of a pipeline, which pulls from the one before.
class Stage {
 public:
  virtual ~Stage() = default;
  /// Nothing at the end, however often it is asked.
  virtual std::optional<Part> next() = 0;
};

}  // namespace weft
