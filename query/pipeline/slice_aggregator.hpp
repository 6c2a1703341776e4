#pragma once

#include <optional>

#include "query/pipeline/stage.hpp"

namespace weft {

/// Works out slices of an aggregated result, each whole and in memory. Any slice gives the same values in any order.
class SliceAggregator {
 public:
  virtual ~SliceAggregator() = default;

  /// How many rows fit a stage's memory, unless their aggregates keep every value.
  [[nodiscard]] virtual size_t max_rows() const = 0;
  /// The slice's rows; or nothing if they outgrow a stage's memory and `divisible` says that less could be asked for.
  virtual std::optional<Chunk> aggregate(const Slice& slice, bool divisible) = 0;
  /// How much of a stage's memory the last slice took, or could have. What it took stays reserved until the next.
  [[nodiscard]] virtual double fullness() const = 0;
};

}  // namespace weft
